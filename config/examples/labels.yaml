# A template for your own categorical labels. Copy it, edit it, and run
#   ./run snakemake --cores 8 --configfile my_study.yaml
#
# The data file has one row for each label:
#   item,annotator,label
#   photo1,ann,cat
#   photo1,bo,dog
studies:
  my_labels:                   # the folder under results/
    labels: data/labels.csv    # relative to where you run the command

    # Only if your headers differ.
    # columns: {item: image, annotator: worker, label: answer}

    # Or, if the file has one row an item, the columns that hold the labels.
    # annotators: ["rater*"]

    # The classes in order; any other label is then an error. And the codes for no answer.
    # classes: [cat, dog, emu]
    # missing: [skip]
    # exclude: {annotators: [w17], items: ["practice*"]}

    # gold: data/truth.csv          # item and class; only scores the results
    # known: data/known.csv         # item and class; informs the fit
    # predictors: data/items.csv    # item, and columns that may explain its difficulty

    # models: [dawid_skene_pooled, additive]
    # sampler: {method: laplace}    # the fast fit
