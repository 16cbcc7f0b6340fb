"""Fetch a published file and verify it."""

from pathlib import Path

import requests

from mtirt.core.errors import InputError
from mtirt.core.files import sha256 as checksum
from mtirt.core.files import whole_files
from mtirt.core.text import public_address
from mtirt.io.limits import check_size

_TIMEOUT_SECONDS = (10, 60)  # to connect, and between two blocks


def download(url: str, sha256: str, output: Path) -> None:
    """Leave the verified file at `output`, or change nothing. A right file is not fetched again."""
    wanted, shown = sha256.strip().lower(), public_address(url)
    try:
        if output.is_file() and checksum(output) == wanted:
            return
        with whole_files([output]) as drafts:
            _fetch(url, drafts[output])
            if (found := checksum(drafts[output])) != wanted:
                raise InputError(
                    f"{shown}: the checksum is {found}, but `sha256` is {wanted}. The file has "
                    "changed, or the address leads to another. Check both; nothing was kept."
                )
    except requests.RequestException as error:
        raise InputError(
            f"{shown}: cannot be downloaded ({_reason(error)}). Check the address and the network, "
            "or fetch the file yourself and give its `path`."
        ) from None
    except OSError as error:
        raise InputError(f"{output}: cannot be written ({error.strerror}).") from None


def _fetch(url: str, output: Path) -> None:
    with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as reply:
        reply.raise_for_status()
        with output.open("wb") as file:
            for block in reply.iter_content(1 << 20):
                file.write(block)
                check_size(public_address(url), size=file.tell())


def _reason(error: requests.RequestException) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.SSLError):
        return "the server's certificate could not be verified"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "no connection to the server"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer broke off"
    return type(error).__name__  # its text may hold the whole address
