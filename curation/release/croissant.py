"""Croissant 1.0 metadata, by which search engines and other tools find and load a dataset."""

from datetime import UTC, datetime
from typing import Any

from curation.release.licences import licence_url
from curation.release.reader import Release

_TERMS = "citeAs column extract field fileObject fileProperty fileSet format includes isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace separator source subField transform".split()  # noqa: E501
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS},
}
_FIELDS = {
    "id": "The item's opaque id.",
    "task": "The task that the item belongs to.",
    "source": "The corpus that the clip comes from.",
    "prompt": "What the model is asked.",
    "choices": "The labels on offer.",
    "answer": "The gold answer.",
    "label_origin": "Where the answer comes from.",
}
_FOLD = {"fold": "The fold that tests the item. The item trains the other folds."}
_PARQUET = "application/x-parquet"


def croissant(release: Release) -> dict[str, Any]:
    """A record set for each shard, since Croissant 1.0 can gather files into a set only inside an archive."""
    info = release.info
    address = f"https://huggingface.co/datasets/{info.repository}" if info.repository else info.url
    creator = info.creator or (info.repository or "unknown/").partition("/")[0]
    folded = {shard for task in info.tasks.values() if task.folds for shard in task.splits["test"].shards}
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": info.benchmark,
        "description": info.description or info.title or f"The emotion benchmark {info.benchmark}.",
        "version": info.version,
        "license": sorted({licence_url(source.license) or source.license.name for source in info.sources.values()}),
        "url": address or "README.md",
        "creator": {"@type": "sc:Organization", "name": creator},
        "datePublished": datetime.now(UTC).date().isoformat(),
        **({"citeAs": info.citation} if info.citation else {}),
        "distribution": [
            {
                "@type": "cr:FileObject",
                "@id": name,
                "name": name,
                "contentUrl": name,
                "encodingFormat": _PARQUET,
                "sha256": sha,
            }
            for name, sha in info.files.items()
        ],
        "recordSet": [_record_set(name, name in folded) for name in info.files],
    }


def _record_set(shard: str, folded: bool) -> dict[str, Any]:
    name = shard.removeprefix("data/").removesuffix(".parquet").replace("/", "_")
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{name}/{column}",
            "name": f"{name}/{column}",
            "description": description,
            "dataType": "sc:Integer" if column in _FOLD else "sc:Text",
            **({"repeated": True} if column in ("choices", "answer") else {}),
            "source": {"fileObject": {"@id": shard}, "extract": {"column": column}},
        }
        for column, description in (_FIELDS | _FOLD if folded else _FIELDS).items()
    ]
    return {"@type": "cr:RecordSet", "@id": name, "name": name, "field": fields}
