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
    for stage in (decision_files, score_files, check_files, cross_validation_files):
        files += stage(study)
    if "mtGPCM_RSt" in study.models:
        files += ["figures/fig3.pdf", "figures/fig3.png"]
        if "GPCM_RSt" in study.models:
            files += ["figures/fig2.pdf", "figures/fig2.png"]
    if study.reference_group is not None:
        files.append(REFERENCE_CHECKED)
    if study.name in PAPER_STUDIES:
        files += ["published_comparison.csv", "published_comparison.md"]
    return [SETTINGS.results / study.name / file for file in files]


def leftovers(study):
    folder, current = SETTINGS.results / study.name, set(targets(study))
    left = [folder / model for model in MODELS if model not in study.models]
    for pattern in ("figures/fig[23].*", "figures/groups.*", "group_contrasts.csv"):
        left += [path for path in folder.glob(pattern) if path not in current]
    return left


def warn_of_leftovers():
    """Results that the config no longer asks for are kept, but no plain run updates them."""
    for left in (*map(leftovers, STUDIES.values()), *map(label_leftovers, LABEL_STUDIES.values())):
        if left := [str(path) for path in left if path.exists()]:
            logger.warning(f"From an earlier config, and no longer updated: {', '.join(left)}")


onsuccess:
    warn_of_leftovers()
