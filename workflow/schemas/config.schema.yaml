# The names of models and designs come from the library's own tables, which
# mtirt.settings.schema adds to this schema. `advice` is the text shown when a value is refused.
$schema: "https://json-schema.org/draft/2020-12/schema"
description: Settings of the mtirt workflow; config/README.md explains each.
type: object
additionalProperties: false
required: [studies]
properties:
  results: {$ref: "#/$defs/path"}
  sampler: {$ref: "#/$defs/sampler"}
  studies:
    type: object
    minProperties: 1
    propertyNames:
      type: string
      pattern: '^\w[\w.-]{0,79}(?!\n)$'
      advice: >-
        A study's name is its folder: use up to 80 letters, digits, '_', '-' and '.', and start
        with a letter or digit. Put a number in quotes.
    additionalProperties: {$ref: "#/$defs/study"}

$defs:
  study:
    type: object
    additionalProperties: false
    properties:
      simulate: {$ref: "#/$defs/simulate"}
      ratings: {$ref: "#/$defs/path"}
      columns:
        type: object
        additionalProperties: false
        properties:
          person: {$ref: "#/$defs/name"}
          task: {$ref: "#/$defs/name"}
          item: {$ref: "#/$defs/name"}
          rating: {$ref: "#/$defs/name"}
          trial: {$ref: "#/$defs/name"}
      missing: {$ref: "#/$defs/missing"}
      tasks:
        type: object
        minProperties: 1
        propertyNames: {$ref: "#/$defs/name"}
        additionalProperties: {$ref: "#/$defs/task"}
      models:
        type: array
        minItems: 1
        uniqueItems: true
        items: {$ref: "#/$defs/model"}
      priors: {enum: [paper, pooled]}
      prior_scales:
        type: object
        additionalProperties: {type: number, exclusiveMinimum: 0}
      style_weights: {enum: [centred, as_printed]}
      remove_shift: {enum: [auto, true, false]}
      sampler: {$ref: "#/$defs/sampler"}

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
    required: [scale]
    properties:
      scale:
        type: array
        minItems: 2
        maxItems: 2
        items: {type: integer}
        advice: Give the lowest and the highest answer, such as [1, 5].
      main: {type: boolean}
      reversed:
        type: array
        uniqueItems: true
        items: {$ref: "#/$defs/name"}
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

  missing:
    type: array
    items:
      type: [number, string]
      advice: Put the code in quotes, exactly as it is in the data file.

  name:
    type: [string, integer]
    minLength: 1
    advice: Put the name in quotes, exactly as it is in the data file.

  path:
    type: string
    pattern: "^[^{}<>]+$"
    advice: Give a path without { } < or >, which Snakemake reads as placeholders.

  seed: {type: integer, minimum: 0, maximum: 2147483647}
  model: {description: A name in mtirt.models.MODELS.}
  design: {description: A name in mtirt.data.designs.DESIGNS.}
