"""Taking a URL, and naming it without its password or query, which are often secret."""

from urllib.parse import SplitResult, urlsplit

from tftypes._types.errors import Error

WEB = ("http", "https")


def url_parts(url: str, refusal: type[Error]) -> SplitResult:
    try:
        parts = urlsplit(url)
        _ = parts.scheme in WEB and parts.port
    except ValueError:  # A password that breaks the syntax could be anywhere, so none of it is quoted.
        raise refusal("the URL is malformed: check its host and port, and percent-encode any password") from None
    return parts


def url_label(url: str) -> str:
    parts = urlsplit(url)
    if ":" in parts.netloc and "@" not in parts.netloc and "@" in parts.path:  # The port may be a password's start.
        return f"{parts.scheme}://...@{parts.path.rpartition('@')[2]}"
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
