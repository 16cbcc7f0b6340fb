"""The warnings that stand above everything else on a page."""

from mtirt.report.page.blocks import Notice, Strong
from mtirt.report.shared.fits import Diagnostics, failed_fits
from mtirt.report.shared.wording import listing


def page_flags(simulated: bool, diagnostics: Diagnostics, crashed: list[str]) -> list[Notice]:
    flags = []
    if crashed:
        text = " Everything here rests on the other models. See logs/ for the cause, and run again."
        flags.append(Notice([Strong(f"{listing(crashed)} crashed."), text], "bad"))
    if simulated:
        text = " Nothing here is a finding about real people."
        flags.append(Notice([Strong("Simulated data."), text]))
    if failed := [fit.model for fit in failed_fits(diagnostics)]:
        text = f" Do not report {'its' if len(failed) == 1 else 'their'} numbers."
        flags.append(Notice([Strong(f"{listing(failed)} did not converge."), text], "bad"))
    return flags
