include: "workflow/Snakefile"


# A default target does not survive `include`, so it is declared again here.
rule default:
    default_target: True
    input:
        rules.all.input,
