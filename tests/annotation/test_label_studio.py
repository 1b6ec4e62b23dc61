import json

import pytest

from curation.review.annotation.label_studio import read_export


@pytest.mark.parametrize(
    ("address", "file"),
    [
        ("/data/local-files/?d=day%201/caf%C3%A9.mp4", "day 1/café.mp4"),
        ("/data/upload/3/9f2c41ab-talk-01.mp4", "talk-01.mp4"),
        ("https://example.org/watch?v=a%20b", "https://example.org/watch?v=a%20b"),
    ],
)
def test_a_project_of_ones_own_names_clips_by_their_files(tmp_path, address, file):
    task = {"data": {"video": address}, "annotations": [{"completed_by": 1, "result": []}]}
    (export := tmp_path / "export.json").write_text(json.dumps([task]))
    assert [row["clip"] for _, row in read_export(export)] == [file]
