# The rules of a rating study. mtirt/pipeline/rating_jobs.py has each one's inputs and work.
#
# A local rule takes less time than its submission to a cluster, or needs the internet. The report
# and the figures that read a row for each rating would take too much of a login node's memory.

# `separate_chains` chooses between a fit in one job and one in parts, which gives the same numbers.
# A workflow that uses this one as a module may leave either out.
if all(map(workflow.modifier.avail_rulename, ("fit", "gather_chains"))):

    ruleorder: fit > gather_chains


rule download:
    """Fetch a published data file, and verify its checksum."""
    input:
        inputs_of(rating_jobs.download),
    output:
        made(STUDY, "downloads/{file}"),
    log:
        STUDY / "logs/download.{file}.log",
    wildcard_constraints:
        study=those(STUDIES, rating_outputs.has_own_data),
        file=r"[0-9a-f]{64}(\.\w+)?",
    priority: 100
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=500,
        runtime=30,
    params:
        plan=plan_of(rating_jobs.download),
    script:
        RUN_JOB


rule ingest:
    """Read and check a user's ratings. It goes first, so that a bad file stops the run early."""
    input:
        inputs_of(rating_jobs.ingest),
    output:
        made(STUDY, "data/ratings.csv", "data/codebook.json", "data/checks.txt"),
    log:
        STUDY / "logs/ingest.log",
    benchmark:
        STUDY / "benchmarks/ingest.tsv"
    wildcard_constraints:
        study=those(STUDIES, rating_outputs.has_own_data),
    priority: 100
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(rating_jobs.ingest),
    script:
        RUN_JOB


rule check_reference_group:
    """Refuse a name that is no group. It is apart from ingest, so that a new name refits nothing."""
    input:
        inputs_of(rating_jobs.check_reference_group),
    output:
        made(STUDY, "data/.reference_group_checked"),
    log:
        STUDY / "logs/check_reference_group.log",
    priority: 100
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **FOR_LITTLE,
    params:
        plan=plan_of(rating_jobs.check_reference_group),
    script:
        RUN_JOB


rule read_criterion:
    """Read and check the criterion. Only validity.csv depends on it, so it informs no choice."""
    input:
        inputs_of(rating_jobs.read_criterion),
    output:
        made(STUDY, "data/criterion.csv"),
    log:
        STUDY / "logs/read_criterion.log",
    wildcard_constraints:
        study=those(STUDIES, rating_outputs.has_criterion),
    priority: 100
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(rating_jobs.read_criterion),
    script:
        RUN_JOB


rule simulate:
    """Simulate a design, and keep its true parameters."""
    input:
        inputs_of(rating_jobs.simulate),
    output:
        made(
            STUDY,
            "data/ratings.csv",
            "data/codebook.json",
            "data/true_persons.csv",
            "data/true_items.csv",
            "data/true_ratings.csv",
        ),
    log:
        STUDY / "logs/simulate.log",
    benchmark:
        STUDY / "benchmarks/simulate.tsv"
    wildcard_constraints:
        study=those(STUDIES, studies.is_simulated),
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(rating_jobs.simulate),
    script:
        RUN_JOB


rule compile:
    """Build the Stan program, once in the user's cache, when all studies' data have passed."""
    input:
        inputs_of(rating_jobs.compile),
    output:
        made(STUDY, "stan/ratings.json"),
    log:
        STUDY / "logs/compile.log",
    benchmark:
        STUDY / "benchmarks/compile.tsv"
    conda:
        ENVIRONMENT
    threads: every_local_core
    resources:
        **FOR_COMPILER,
    params:
        plan=plan_of(rating_jobs.compile),
    script:
        RUN_JOB


rule fit:
    """Sample one model's posterior."""
    input:
        inputs_of(rating_jobs.fit),
        unpack(unless_chains_are_separate),
    output:
        made(STUDY, "{model}/posterior.nc", "{model}/diagnostics.json"),
    log:
        STUDY / "logs/fit.{model}.log",
    benchmark:
        STUDY / "benchmarks/fit.{model}.tsv"
    priority: fit_priority
    conda:
        ENVIRONMENT
    threads: fit_threads
    resources:
        **FOR_FIT,
    params:
        plan=plan_of(rating_jobs.fit),
    script:
        RUN_JOB


rule warm_up:
    """Do the part of the warm-up that the chains share."""
    input:
        inputs_of(rating_jobs.warm_up),
    output:
        temp(made(STUDY, "{model}/chains/warm.pickle")),
    log:
        STUDY / "logs/warm_up.{model}.log",
    benchmark:
        STUDY / "benchmarks/warm_up.{model}.tsv"
    priority: fit_priority
    conda:
        ENVIRONMENT
    threads: fit_threads
    resources:
        **FOR_WARM_UP,
    params:
        plan=plan_of(rating_jobs.warm_up),
    script:
        RUN_JOB


rule sample_chain:
    """Sample one chain."""
    input:
        inputs_of(rating_jobs.sample_chain),
    output:
        temp(made(STUDY, "{model}/chains/chain{chain}.pickle")),
    log:
        STUDY / "logs/sample_chain.{model}.{chain}.log",
    benchmark:
        STUDY / "benchmarks/sample_chain.{model}.{chain}.tsv"
    wildcard_constraints:
        chain=r"[1-9]\d*",
    priority: fit_priority
    conda:
        ENVIRONMENT
    threads: chain_threads
    resources:
        **FOR_CHAIN,
    params:
        plan=plan_of(rating_jobs.sample_chain),
    script:
        RUN_JOB


rule gather_chains:
    """Judge the chains together, and sample for longer if they have not converged."""
    input:
        inputs_of(rating_jobs.gather_chains),
    output:
        made(STUDY, "{model}/posterior.nc", "{model}/diagnostics.json"),
    log:
        STUDY / "logs/gather_chains.{model}.log",
    benchmark:
        STUDY / "benchmarks/gather_chains.{model}.tsv"
    priority: fit_priority
    conda:
        ENVIRONMENT
    threads: fit_threads
    resources:
        **FOR_FIT,
    params:
        plan=plan_of(rating_jobs.gather_chains),
    script:
        RUN_JOB


rule predict:
    """Predict each rating with and without style, and correct it."""
    input:
        inputs_of(rating_jobs.predict),
    output:
        made(STUDY, "{model}/ratings.csv", "{model}/pointwise.csv", "{model}/recovered_icc.csv"),
    log:
        STUDY / "logs/predict.{model}.log",
    benchmark:
        STUDY / "benchmarks/predict.{model}.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_POSTERIOR,
    params:
        plan=plan_of(rating_jobs.predict),
    script:
        RUN_JOB


rule summarise:
    """Tabulate the person and item parameters."""
    input:
        inputs_of(rating_jobs.summarise),
    output:
        made(STUDY, "{model}/persons.csv", "{model}/items.csv", "{model}/notes.md"),
    log:
        STUDY / "logs/summarise.{model}.log",
    benchmark:
        STUDY / "benchmarks/summarise.{model}.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_POSTERIOR,
    params:
        plan=plan_of(rating_jobs.summarise),
    script:
        RUN_JOB


rule describe:
    """Compute the statistics that need no model."""
    input:
        inputs_of(rating_jobs.describe),
    output:
        made(STUDY, "basic_statistics.csv"),
    log:
        STUDY / "logs/describe.log",
    benchmark:
        STUDY / "benchmarks/describe.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(rating_jobs.describe),
    script:
        RUN_JOB


rule measure:
    """Compute one model's row of Table III."""
    input:
        inputs_of(rating_jobs.measure),
    output:
        made(STUDY, "{model}/measures.csv"),
    log:
        STUDY / "logs/measure.{model}.log",
    benchmark:
        STUDY / "benchmarks/measure.{model}.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(rating_jobs.measure),
    script:
        RUN_JOB


rule measure_style:
    """Compare the models' estimates of style."""
    input:
        inputs_of(rating_jobs.measure_style),
    output:
        made(STUDY, "style_statistics.csv"),
    log:
        STUDY / "logs/measure_style.log",
    benchmark:
        STUDY / "benchmarks/measure_style.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(rating_jobs.measure_style),
    script:
        RUN_JOB


rule table3:
    """Write Table III."""
    input:
        inputs_of(rating_jobs.table3),
    output:
        made(STUDY, "table3.csv", "table3.md", "table3.tex"),
    log:
        STUDY / "logs/table3.log",
    benchmark:
        STUDY / "benchmarks/table3.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **FOR_LITTLE,
    params:
        plan=plan_of(rating_jobs.table3),
    script:
        RUN_JOB


rule fig2:
    """Draw single-task against multitask style."""
    input:
        inputs_of(rating_jobs.fig2),
    output:
        made(STUDY, *figure_files("fig2")),
    log:
        STUDY / "logs/fig2.log",
    benchmark:
        STUDY / "benchmarks/fig2.tsv"
    wildcard_constraints:
        study=those(STUDIES, rating_outputs.has_fig2),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **FOR_LITTLE,
    params:
        plan=plan_of(rating_jobs.fig2),
    script:
        RUN_JOB


rule fig3:
    """Draw the distribution of multitask style."""
    input:
        inputs_of(rating_jobs.fig3),
    output:
        made(STUDY, *figure_files("fig3")),
    log:
        STUDY / "logs/fig3.log",
    benchmark:
        STUDY / "benchmarks/fig3.tsv"
    wildcard_constraints:
        study=those(STUDIES, rating_outputs.has_fig3),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **FOR_LITTLE,
    params:
        plan=plan_of(rating_jobs.fig3),
    script:
        RUN_JOB


rule compare_published:
    """Set the paper's published values beside those of its simulated design."""
    input:
        inputs_of(rating_jobs.compare_published),
    output:
        made(STUDY, "published_comparison.csv", "published_comparison.md"),
    log:
        STUDY / "logs/compare_published.log",
    benchmark:
        STUDY / "benchmarks/compare_published.tsv"
    wildcard_constraints:
        study=those(STUDIES, rating_outputs.has_paper_design),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **FOR_LITTLE,
    params:
        plan=plan_of(rating_jobs.compare_published),
    script:
        RUN_JOB


rule decide:
    """Compare the models, test whether style is shared, and choose a correction that does no harm."""
    input:
        inputs_of(rating_jobs.decide),
    output:
        made(
            STUDY,
            "model_comparison.csv",
            "transfer.csv",
            "style_reliability.csv",
            "checks/held_out_raters.csv",
            "recommendation.json",
        ),
    log:
        STUDY / "logs/decide.log",
    benchmark:
        STUDY / "benchmarks/decide.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_POSTERIOR,
    params:
        plan=plan_of(rating_jobs.decide),
    script:
        RUN_JOB


rule explain_decision:
    """Put the recommendation, its evidence and its caveats in plain words."""
    input:
        inputs_of(rating_jobs.explain_decision),
    output:
        made(STUDY, "recommendation.md"),
    log:
        STUDY / "logs/explain_decision.log",
    benchmark:
        STUDY / "benchmarks/explain_decision.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **FOR_LITTLE,
    params:
        plan=plan_of(rating_jobs.explain_decision),
    script:
        RUN_JOB


rule cross_validation:
    """Cross-validate every study, whether or not it sets `folds`."""
    input:
        [SETTINGS.results / name / "cross_validation.csv" for name in STUDIES],
    localrule: True


rule assign_folds:
    """Deal the person-item cells into folds."""
    input:
        inputs_of(rating_jobs.assign_folds),
    output:
        made(STUDY, "cross_validation/folds.csv"),
    log:
        STUDY / "logs/assign_folds.log",
    benchmark:
        STUDY / "benchmarks/assign_folds.tsv"
    priority: 50
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(rating_jobs.assign_folds),
    script:
        RUN_JOB


rule fit_fold:
    """Fit one model without one fold, and keep only its predictions of that fold."""
    input:
        inputs_of(rating_jobs.fit_fold),
    output:
        made(
            STUDY,
            "cross_validation/{model}/fold{fold}.csv",
            "cross_validation/{model}/fold{fold}.json",
        ),
    log:
        STUDY / "logs/fit_fold.{model}.{fold}.log",
    benchmark:
        STUDY / "benchmarks/fit_fold.{model}.{fold}.tsv"
    wildcard_constraints:
        fold=r"[1-9]\d*",
    conda:
        ENVIRONMENT
    threads: fit_threads
    resources:
        **FOR_FIT,
    params:
        plan=plan_of(rating_jobs.fit_fold),
    script:
        RUN_JOB


rule summarise_folds:
    """Compare the models on their held-out predictions."""
    input:
        inputs_of(rating_jobs.summarise_folds),
    output:
        made(STUDY, "cross_validation.csv", "cross_validation.md"),
    log:
        STUDY / "logs/summarise_folds.log",
    benchmark:
        STUDY / "benchmarks/summarise_folds.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(rating_jobs.summarise_folds),
    script:
        RUN_JOB


rule score:
    """Apply the recommended correction, and compute means, scores and correlations."""
    input:
        inputs_of(rating_jobs.score),
    output:
        made(
            STUDY,
            "corrected.csv",
            "plausible.csv",
            "item_means.csv",
            "scale_scores.csv",
            "scale_correlations.csv",
            "scale_reliability.csv",
            "norm_correlations.csv",
            "correction_summary.csv",
        ),
    log:
        STUDY / "logs/score.log",
    benchmark:
        STUDY / "benchmarks/score.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_POSTERIOR,
    params:
        plan=plan_of(rating_jobs.score),
    script:
        RUN_JOB


rule judge_scores:
    """Set the scores against held-out raters and the criterion."""
    input:
        inputs_of(rating_jobs.judge_scores),
    output:
        made(STUDY, "validity.csv"),
    log:
        STUDY / "logs/judge_scores.log",
    benchmark:
        STUDY / "benchmarks/judge_scores.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(rating_jobs.judge_scores),
    script:
        RUN_JOB


rule tabulate_persons:
    """Gather each person's scores, style, weight and flags in one row."""
    input:
        inputs_of(rating_jobs.tabulate_persons),
    output:
        made(STUDY, "persons.csv"),
    log:
        STUDY / "logs/tabulate_persons.log",
    benchmark:
        STUDY / "benchmarks/tabulate_persons.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(rating_jobs.tabulate_persons),
    script:
        RUN_JOB


rule contrast_groups:
    """Compare the groups before and after correction, and test the items for bias."""
    input:
        inputs_of(rating_jobs.contrast_groups),
    output:
        made(
            STUDY,
            "group_contrasts.csv",
            "group_means.csv",
            "group_tests.csv",
            "group_pairs.csv",
            "group_item_means.csv",
            "dif.csv",
        ),
    log:
        STUDY / "logs/contrast_groups.log",
    benchmark:
        STUDY / "benchmarks/contrast_groups.tsv"
    wildcard_constraints:
        study=those(STUDIES, rating_outputs.has_groups),
    conda:
        ENVIRONMENT
    resources:
        **FOR_POSTERIOR,
    params:
        plan=plan_of(rating_jobs.contrast_groups),
    script:
        RUN_JOB


rule group_figure:
    """Draw the group contrasts in scale scores, and the groups' styles."""
    input:
        inputs_of(rating_jobs.group_figure),
    output:
        made(STUDY, *figure_files("groups", "group_styles")),
    log:
        STUDY / "logs/group_figure.log",
    benchmark:
        STUDY / "benchmarks/group_figure.tsv"
    wildcard_constraints:
        study=those(STUDIES, rating_outputs.has_groups),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **FOR_LITTLE,
    params:
        plan=plan_of(rating_jobs.group_figure),
    script:
        RUN_JOB


rule tabulate_covariates:
    """Give each covariate's effect on each trait and style."""
    input:
        inputs_of(rating_jobs.tabulate_covariates),
    output:
        made(STUDY, "covariate_effects.csv"),
    log:
        STUDY / "logs/tabulate_covariates.log",
    benchmark:
        STUDY / "benchmarks/tabulate_covariates.tsv"
    wildcard_constraints:
        study=those(STUDIES, rating_outputs.has_covariates),
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(rating_jobs.tabulate_covariates),
    script:
        RUN_JOB


rule covariate_figure:
    """Draw the covariates' effects."""
    input:
        inputs_of(rating_jobs.covariate_figure),
    output:
        made(STUDY, *figure_files("covariates")),
    log:
        STUDY / "logs/covariate_figure.log",
    benchmark:
        STUDY / "benchmarks/covariate_figure.tsv"
    wildcard_constraints:
        study=those(STUDIES, rating_outputs.has_covariates),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **FOR_LITTLE,
    params:
        plan=plan_of(rating_jobs.covariate_figure),
    script:
        RUN_JOB


rule workbook:
    """Gather the score tables in one workbook."""
    input:
        inputs_of(rating_jobs.workbook),
    output:
        made(STUDY, "corrected.xlsx"),
    log:
        STUDY / "logs/workbook.log",
    benchmark:
        STUDY / "benchmarks/workbook.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(rating_jobs.workbook),
    script:
        RUN_JOB


rule check_fit:
    """Compare predictions with the answers, and flag persons and items."""
    input:
        inputs_of(rating_jobs.check_fit),
    output:
        made(
            STUDY,
            "checks/category_shares.csv",
            "checks/person_rates.csv",
            "checks/person_fit.csv",
            "checks/item_fit.csv",
            "checks/drift.csv",
        ),
    log:
        STUDY / "logs/check_fit.log",
    benchmark:
        STUDY / "benchmarks/check_fit.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_POSTERIOR,
    params:
        plan=plan_of(rating_jobs.check_fit),
    script:
        RUN_JOB


rule check_priors:
    """Reweight the draws to narrower and wider priors."""
    input:
        inputs_of(rating_jobs.check_priors),
    output:
        made(STUDY, "checks/prior_sensitivity.csv"),
    log:
        STUDY / "logs/check_priors.log",
    benchmark:
        STUDY / "benchmarks/check_priors.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_POSTERIOR,
    params:
        plan=plan_of(rating_jobs.check_priors),
    script:
        RUN_JOB


rule draw_checks:
    """Draw the posterior predictive checks."""
    input:
        inputs_of(rating_jobs.draw_checks),
    output:
        made(STUDY, *figure_files("category_shares", "person_rates")),
    log:
        STUDY / "logs/draw_checks.log",
    benchmark:
        STUDY / "benchmarks/draw_checks.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **FOR_LITTLE,
    params:
        plan=plan_of(rating_jobs.draw_checks),
    script:
        RUN_JOB


rule summarise_checks:
    """Say what the checks found."""
    input:
        inputs_of(rating_jobs.summarise_checks),
    output:
        made(STUDY, "checks/summary.md"),
    log:
        STUDY / "logs/summarise_checks.log",
    benchmark:
        STUDY / "benchmarks/summarise_checks.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **FOR_LITTLE,
    params:
        plan=plan_of(rating_jobs.summarise_checks),
    script:
        RUN_JOB


rule prior_refit:
    """Fit the examined model again, with every prior scale halved or doubled."""
    input:
        inputs_of(rating_jobs.prior_refit),
    output:
        made(
            STUDY, "checks/refits/{change}/posterior.nc", "checks/refits/{change}/diagnostics.json"
        ),
    log:
        STUDY / "logs/prior_refit.{change}.log",
    benchmark:
        STUDY / "benchmarks/prior_refit.{change}.tsv"
    wildcard_constraints:
        change=one_of(rating_jobs.PRIOR_CHANGES),
    conda:
        ENVIRONMENT
    threads: fit_threads
    resources:
        **FOR_FIT,
    params:
        plan=plan_of(rating_jobs.prior_refit),
    script:
        RUN_JOB


rule compare_prior_refits:
    """Set the refits' headline numbers beside the first fit's. No plain run builds this."""
    input:
        inputs_of(rating_jobs.compare_prior_refits),
    output:
        made(STUDY, "checks/prior_refits.csv"),
    log:
        STUDY / "logs/compare_prior_refits.log",
    benchmark:
        STUDY / "benchmarks/compare_prior_refits.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_POSTERIOR,
    params:
        plan=plan_of(rating_jobs.compare_prior_refits),
    script:
        RUN_JOB


rule category_curves:
    """Tabulate the answers to expect from an extreme, an average and a midpoint responder."""
    input:
        inputs_of(rating_jobs.category_curves),
    output:
        made(STUDY, "category_curves.csv"),
    log:
        STUDY / "logs/category_curves.log",
    benchmark:
        STUDY / "benchmarks/category_curves.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_POSTERIOR,
    params:
        plan=plan_of(rating_jobs.category_curves),
    script:
        RUN_JOB


rule draw_evidence:
    """Draw validity, the category curves, raw against corrected ratings, and the model comparison."""
    input:
        inputs_of(rating_jobs.draw_evidence),
    output:
        made(
            STUDY,
            *figure_files("validity", "category_curves", "raw_corrected", "model_comparison"),
        ),
    log:
        STUDY / "logs/draw_evidence.log",
    benchmark:
        STUDY / "benchmarks/draw_evidence.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(rating_jobs.draw_evidence),
    script:
        RUN_JOB


rule write_report:
    """Write the study's page, and its few lines for the terminal."""
    input:
        inputs_of(rating_jobs.write_report),
    output:
        made(STUDY, "report.html", "summary.txt", "README.txt"),
    log:
        STUDY / "logs/write_report.log",
    benchmark:
        STUDY / "benchmarks/write_report.tsv"
    conda:
        ENVIRONMENT
    resources:
        **FOR_TABLES,
    params:
        plan=plan_of(rating_jobs.write_report),
    script:
        RUN_JOB
