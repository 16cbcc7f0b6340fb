def targets(study):
    """List the files that a plain run builds for a study."""
    files = [
        "table3.csv",
        "table3.md",
        "table3.tex",
        "basic_statistics.csv",
        "style_statistics.csv",
    ]
    for model in study.models:
        files += [
            f"{model}/{file}"
            for file in (
                "posterior.nc",
                "diagnostics.json",
                "ratings.csv",
                "persons.csv",
                "items.csv",
            )
        ]
    if "mtGPCM_RSt" in study.models:
        files += ["figures/fig3.pdf", "figures/fig3.png"]
        if "GPCM_RSt" in study.models:
            files += ["figures/fig2.pdf", "figures/fig2.png"]
    if study.name in PAPER_STUDIES:
        files += ["published_comparison.csv", "published_comparison.md"]
    return [SETTINGS.results / study.name / file for file in files]
