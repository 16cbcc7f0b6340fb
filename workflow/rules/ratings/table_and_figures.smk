rule table3:
    """Write Table III."""
    input:
        unpack(each_model(measures="measures.csv")),
    output:
        csv=shown(STUDY / "table3.csv"),
        markdown=STUDY / "table3.md",
        latex=STUDY / "table3.tex",
    log:
        STUDY / "logs/table3.log",
    benchmark:
        STUDY / "benchmarks/table3.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        call=library("mtirt.ratings.exhibits.write_table3"),
        order=planned(rating_settings.model_order),
    script:
        "../../scripts/call_library.py"


rule fig2:
    """Draw single-task against multitask style."""
    input:
        style_statistics=STUDY / "style_statistics.csv",
    output:
        pdf=STUDY / "figures/fig2.pdf",
        png=shown(STUDY / "figures/fig2.png"),
    log:
        STUDY / "logs/fig2.log",
    benchmark:
        STUDY / "benchmarks/fig2.tsv"
    wildcard_constraints:
        study=those(STUDIES, studies.has_fig2),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        call=library("mtirt.ratings.exhibits.draw_fig2"),
    script:
        "../../scripts/call_library.py"


rule fig3:
    """Draw the distribution of multitask style."""
    input:
        style_statistics=STUDY / "style_statistics.csv",
        persons=STUDY / "mtGPCM_RSt/persons.csv",
    output:
        pdf=STUDY / "figures/fig3.pdf",
        png=shown(STUDY / "figures/fig3.png"),
    log:
        STUDY / "logs/fig3.log",
    benchmark:
        STUDY / "benchmarks/fig3.tsv"
    wildcard_constraints:
        study=those(STUDIES, studies.has_fig3),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        call=library("mtirt.ratings.exhibits.draw_fig3"),
    script:
        "../../scripts/call_library.py"


rule compare_published:
    """Set the paper's published values beside those of its simulated design."""
    input:
        unpack(each_model(measures="measures.csv")),
        basic_statistics=STUDY / "basic_statistics.csv",
        style_statistics=STUDY / "style_statistics.csv",
    output:
        csv=shown(STUDY / "published_comparison.csv"),
        markdown=STUDY / "published_comparison.md",
    log:
        STUDY / "logs/compare_published.log",
    benchmark:
        STUDY / "benchmarks/compare_published.tsv"
    wildcard_constraints:
        study=those(STUDIES, studies.has_paper_design),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        call=library("mtirt.ratings.exhibits.compare_published"),
    script:
        "../../scripts/call_library.py"
