# The names of models and designs come from the library's own tables, which
# mtirt.pipeline.settings adds to this schema. `advice` is the text shown when a value is refused.
$schema: "https://json-schema.org/draft/2020-12/schema"
description: Settings of the mtirt workflow; config/README.md explains each.
type: object
additionalProperties: false
required: [studies]
properties:
  results: {$ref: "#/$defs/path"}
  sampler: {$ref: "#/$defs/sampler"}
  separate_chains: {enum: [auto, true, false]}
  planner: {$ref: "#/$defs/planner"}
  calibration: {$ref: "#/$defs/calibration"}
  studies:
    type: object
    minProperties: 1
    propertyNames:
      type: string
      pattern: '^\w[\w.-]{0,79}(?!\n)$'
      advice: >-
        A study's name is its folder: use up to 80 letters, digits, '_', '-' and '.', and start
        with a letter or digit. Put a number in quotes.
    additionalProperties:
      if: {$ref: "#/$defs/about_labels"}
      then: {$ref: "#/$defs/label_study"}
      else: {$ref: "#/$defs/study"}

$defs:
  about_labels:
    type: object
    anyOf:
      - required: [labels]
      - required: [simulate]
        properties:
          simulate:
            type: object
            required: [design]
            properties: {design: {$ref: "#/$defs/label_design"}}
      # With its source missing or mistyped, a study is known by its other keys.
      - properties: {ratings: false, simulate: false, tasks: false}
        anyOf:
          - required: [gold]
          - required: [known]
          - required: [classes]
          - required: [annotators]
          - required: [predictors]
          - required: [columns]
            properties:
              columns: {type: object, anyOf: [{required: [annotator]}, {required: [label]}]}

  label_study:
    type: object
    additionalProperties: false
    properties:
      simulate: {$ref: "#/$defs/label_simulate"}
      labels:
        if: {type: object}
        then: {$ref: "#/$defs/label_source"}
        else: {$ref: "#/$defs/data_path"}
      columns: {$ref: "#/$defs/label_columns"}
      encoding: {type: string, minLength: 1}
      separator: {$ref: "#/$defs/separator"}
      sheet: {$ref: "#/$defs/sheet"}
      header_row: {type: integer, minimum: 1}
      annotators: {$ref: "#/$defs/names", minItems: 1}
      items: {$ref: "#/$defs/names", minItems: 1}
      classes:
        type: array
        uniqueItems: true
        items:
          type: [number, string]
          minLength: 1
          advice: Put the class in quotes, exactly as it is in the data file.
      missing: {$ref: "#/$defs/missing"}
      exclude:
        type: object
        additionalProperties: false
        properties:
          annotators: {$ref: "#/$defs/ids"}
          items: {$ref: "#/$defs/ids"}
      gold: {$ref: "#/$defs/file"}
      known: {$ref: "#/$defs/file"}
      predictors:
        if: {type: object}
        then: {$ref: "#/$defs/predictors"}
        else: {$ref: "#/$defs/file"}
      models:
        type: array
        minItems: 1
        uniqueItems: true
        items: {$ref: "#/$defs/label_model"}
      prior_scales: {$ref: "#/$defs/label_priors"}
      sampler: {$ref: "#/$defs/sampler"}

  label_source:
    type: object
    additionalProperties: false
    required: [path]
    properties:
      path: {$ref: "#/$defs/data_path"}
      columns: {$ref: "#/$defs/label_columns"}
      encoding: {type: string, minLength: 1}
      separator: {$ref: "#/$defs/separator"}
      sheet: {$ref: "#/$defs/sheet"}
      header_row: {type: integer, minimum: 1}

  label_columns:
    type: object
    additionalProperties: false
    properties:
      item: {$ref: "#/$defs/name"}
      annotator: {$ref: "#/$defs/name"}
      label: {$ref: "#/$defs/name"}

  predictors:
    type: object
    additionalProperties: false
    required: [file]
    properties:
      file: {$ref: "#/$defs/file"}
      columns: {$ref: "#/$defs/names", minItems: 1}

  label_simulate:
    type: object
    additionalProperties: false
    required: [design]
    properties:
      design: {$ref: "#/$defs/design"}
      seed: {$ref: "#/$defs/seed"}

  label_priors:
    type: object
    additionalProperties: false
    properties:
      prevalence: &positive {type: number, exclusiveMinimum: 0}
      correct: *positive
      wrong: *positive
      accuracy:
        type: number
        exclusiveMinimum: 0.5
        exclusiveMaximum: 1
        advice: Give a share above 0.5 and below 1.
      typical: *positive
      annotator: *positive
      discrimination: *positive
      difficulty: *positive
      log_difficulty: *positive
      coefficient: *positive
      lead: *positive

  study:
    type: object
    additionalProperties: false
    properties:
      labels: true  # makes it a label study; here so that a mistyped key is pointed to it
      simulate: {$ref: "#/$defs/simulate"}
      ratings:
        if: {type: array}
        then: {minItems: 1, items: {$ref: "#/$defs/path_or_source"}}
        else: {$ref: "#/$defs/path_or_source"}
      columns: {$ref: "#/$defs/columns"}
      person_from: {$ref: "#/$defs/person_from"}
      encoding: {type: string, minLength: 1}
      separator: {$ref: "#/$defs/separator"}
      sheet: {$ref: "#/$defs/sheet"}
      header_row: {type: integer, minimum: 1}
      group: {$ref: "#/$defs/name"}
      covariates:
        if: {type: object}
        then:
          propertyNames: {$ref: "#/$defs/name"}
          additionalProperties: {enum: [numeric, categorical, auto]}
        else: {$ref: "#/$defs/names"}
      exclude: {$ref: "#/$defs/exclude"}
      missing: {$ref: "#/$defs/missing"}
      tasks:
        type: object
        minProperties: 1
        propertyNames: {$ref: "#/$defs/name"}
        additionalProperties: {$ref: "#/$defs/task"}
      models: {$ref: "#/$defs/models"}
      correct_with:
        type: string
        advice: Give auto, none, or one of the study's models that has a style.
      reference_group: {$ref: "#/$defs/name"}
      stimuli:
        if: {type: array}
        then: {items: {$ref: "#/$defs/name"}}
        else:
          const: auto
          advice: Give auto, or a list of tasks such as [valence, arousal], or [] for none.
      criterion: {$ref: "#/$defs/file"}
      folds:
        type: integer
        minimum: 2
        maximum: 100
        advice: Give a whole number from 2 to 100, or remove the key for no cross-validation.
      priors: {enum: [paper, pooled]}
      prior_scales:
        type: object
        additionalProperties: {type: number, exclusiveMinimum: 0}
      style_weights: {enum: [centred, as_printed]}
      remove_shift: {enum: [auto, true, false]}
      sampler: {$ref: "#/$defs/sampler"}

  planner:
    type: object
    additionalProperties: false
    properties:
      persons:
        type: array
        minItems: 1
        uniqueItems: true
        items: {type: integer, minimum: 3}
      items:
        type: array
        minItems: 1
        uniqueItems: true
        items: {type: integer, minimum: 0}
      main_items: {type: integer, minimum: 2}
      categories: {type: integer, minimum: 3, maximum: 21}
      style_sd: {type: number, exclusiveMinimum: 0}
      task_style_sd: {type: number, minimum: 0}
      replications: {type: integer, minimum: 1}
      seed: {$ref: "#/$defs/seed"}

  calibration:
    type: object
    additionalProperties: false
    properties:
      replications: {type: integer, minimum: 2}
      models: {$ref: "#/$defs/models"}
      seed: {$ref: "#/$defs/seed"}

  models:
    type: array
    minItems: 1
    uniqueItems: true
    items: {$ref: "#/$defs/model"}

  path_or_source:
    if: {type: object}
    then: {$ref: "#/$defs/source"}
    else: {$ref: "#/$defs/data_path"}

  source:
    type: object
    additionalProperties: false
    properties:
      path: {$ref: "#/$defs/data_path"}
      url:
        type: string
        pattern: "^https?://[^\\s\\[\\]]+$"
        advice: Give an address that starts with https://.
      sha256:
        type: string
        pattern: "^[0-9a-fA-F]{64}$"
        advice: Give the 64 characters that `sha256sum FILE` prints.
      tasks: {$ref: "#/$defs/names"}
      columns: {$ref: "#/$defs/columns"}
      person_from: {$ref: "#/$defs/person_from"}
      encoding: {type: string, minLength: 1}
      separator: {$ref: "#/$defs/separator"}
      sheet: {$ref: "#/$defs/sheet"}
      header_row: {type: integer, minimum: 1}

  columns:
    type: object
    additionalProperties: false
    properties:
      person: {$ref: "#/$defs/name"}
      task: {$ref: "#/$defs/name"}
      item: {$ref: "#/$defs/name"}
      rating: {$ref: "#/$defs/name"}
      trial: {$ref: "#/$defs/name"}
      group: {$ref: "#/$defs/name"}

  exclude:
    type: object
    additionalProperties: false
    properties:
      persons: {$ref: "#/$defs/ids"}
      items: {$ref: "#/$defs/ids"}
      tasks: {$ref: "#/$defs/ids"}

  ids:  # may be empty, to mean the rows that have none
    type: array
    items:
      type: [string, integer]
      advice: Put the name in quotes, exactly as it is in the data file.

  simulate:
    type: object
    additionalProperties: false
    required: [design]
    properties:
      design: {$ref: "#/$defs/design"}
      seed: {$ref: "#/$defs/seed"}
      persons: {type: integer, minimum: 3}

  task:
    type: object
    additionalProperties: false
    properties:
      scale:
        type: array
        minItems: 2
        maxItems: 2
        items: {type: integer}
        advice: Give the lowest and the highest answer, such as [1, 5].
      main: {type: boolean}
      categories:
        type: array
        items:
          type: [number, string]
          minLength: 1
          advice: Put the answer in quotes, exactly as it is in the data file.
      range:
        type: array
        minItems: 2
        maxItems: 2
        items: {type: number}
        advice: Give the slider's two ends, such as [0, 100].
      bins: {type: integer}
      family: {enum: [partial_credit, graded, tree]}
      items: {$ref: "#/$defs/names", minItems: 1}
      column: {$ref: "#/$defs/name"}
      reversed: {$ref: "#/$defs/names"}
      recoded: {type: boolean}
      vignettes: {$ref: "#/$defs/names"}
      subscales:
        type: object
        propertyNames: {$ref: "#/$defs/name"}
        additionalProperties: {$ref: "#/$defs/names", minItems: 1}
      missing: {$ref: "#/$defs/missing"}

  sampler:
    type: object
    additionalProperties: false
    properties:
      chains: {type: integer, minimum: 1}
      warmup: {type: integer, minimum: 20}
      draws: {type: integer, minimum: 20}
      seed: {$ref: "#/$defs/seed"}
      adapt_delta: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
      max_treedepth: {type: integer, minimum: 1, maximum: 20}
      method: {enum: [nuts, laplace]}

  missing:
    type: array
    items:
      type: [number, string]
      advice: Put the code in quotes, exactly as it is in the data file.

  name:
    type: [string, integer]
    minLength: 1
    advice: Put the name in quotes, exactly as it is in the data file.

  names:
    type: array
    uniqueItems: true
    items: {$ref: "#/$defs/name"}

  person_from: {enum: [column, filename, folder]}

  separator:
    type: string
    minLength: 1
    advice: 'Give the character in quotes, such as ";" or "\t".'

  sheet:
    type: [string, integer]
    minLength: 1
    minimum: 1
    advice: Give the sheet's name, or its number from 1.

  data_path:
    type: string
    pattern: "^[^\\x00]+$"
    advice: Give the path of a file, or a pattern such as data/*.csv.

  file:
    type: string
    pattern: "^[^\\x00]+$"
    advice: Give the path of one file.

  path:
    type: string
    pattern: "^[^{}<>]+$"
    advice: Give a path without { } < or >, which Snakemake reads as placeholders.

  seed: {type: integer, minimum: 0, maximum: 2147483647}
  model: {description: A name in mtirt.ratings.model.MODELS.}
  design: {description: A name in mtirt.ratings.data.designs.DESIGNS, or a label design.}
  label_model: {description: majority_vote or a name in mtirt.labels.model.LABEL_MODELS.}
  label_design: {description: A name in mtirt.labels.data.designs.LABEL_DESIGNS.}
