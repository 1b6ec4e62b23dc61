"""What a source does not share goes to another machine only with the user's approval."""

from collections.abc import Collection, Iterable, Mapping
from ipaddress import ip_address
from pathlib import Path
from typing import get_args
from urllib.parse import urlsplit

from platformdirs import user_config_path

from curation.core.errors import InputError
from curation.core.workspace.sources import Sharing, Source

OWN_NAMES = ["localhost"]


def is_on_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ip_address(host)
    except ValueError:
        return host in OWN_NAMES
    return address.is_loopback or address.is_unspecified


def unshared(benchmark: str, sources: Mapping[str, Source], needed: Sharing) -> list[str]:
    """The sources that share less than is to be sent, as `benchmark/source`: two benchmarks may each have a `lab`."""
    levels = get_args(Sharing)
    return [
        f"{benchmark}/{name}"
        for name, source in sources.items()
        if levels.index(source.license.share) < levels.index(needed)
    ]


def require_approval(url: str, sources: Collection[str], approve: Iterable[str], how: str = "--approve {}") -> None:
    """Stop unless the host may get what these `unshared` sources hold. What `approve` allows of it is remembered."""
    if is_on_this_machine(url):
        return
    host, file = urlsplit(url).hostname, _approvals_file()
    remembered = file.read_text(encoding="utf-8").splitlines() if file.is_file() else []
    waiting = {source.rpartition("/")[2]: source for source in sources if f"{source}@{host}" not in remembered}
    approved = {
        name.strip()
        for names, _, to in (entry.rpartition("@") for entry in approve)
        for name in names.split(",")
        if to.strip().lower() == host
    }
    if not waiting.keys() <= approved:
        names = sorted(waiting)
        raise InputError(
            f"{host} is not this machine, and would get media or words that are not shared by: {', '.join(names)}. "
            "Nothing was sent. If the licences and the people's consent allow it, add "
            f"{how.format(','.join(names) + f'@{host}')}. You are asked once."
        )
    if waiting:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a", encoding="utf-8") as lines:
            lines.writelines(f"{source}@{host}\n" for source in waiting.values())


def _approvals_file() -> Path:
    """The user's own, so that no workspace, cache or release that came from someone else can approve for them."""
    return user_config_path("mme-emotion") / "approved-hosts.txt"
