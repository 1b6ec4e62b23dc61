"""What `hydrate` did, as text for a terminal."""

from curation.core.errors import counted
from curation.core.terminal import printable
from curation.release.hydrate.restore import Hydration


def format_hydration(result: Hydration) -> str:
    lines = [
        printable(f"{item['fault']}: {item['task']} {item['id']} {item['source']}/{item['clip_id']}: {item['detail']}")
        for item in (*result["missing"], *result["different"])
    ]
    for source, count in result["sources_not_given"].items():
        option = "--fetch" if source in result["sources_with_links"] else f"--source {source}=PATH"
        lines.append(f"{count:,} items still need {option}")
    if result["kept"]:
        lines.append(f"Kept {counted(result['kept'], 'item')} that an earlier run restored.")
    state = (
        f"complete, with the curator's fingerprint {result['fingerprint']}" if result["complete"] else "not complete"
    )
    lines.append(f"Restored {result['restored']:,} items; {result['folder']} has {result['items']:,}. It is {state}.")
    return "\n".join(lines)
