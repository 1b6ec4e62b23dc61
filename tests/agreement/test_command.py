"""`mme-emotion agreement`."""

import json

import polars as pl
import pytest

from helpers import cli, real

LONG = "item,worker,label\n1,a,x\n1,b,x\n1,c,x\n2,a,y\n2,b,y\n2,c,x\n3,a,y\n3,b,y\n"


def agreement(path, *options):
    result = cli("agreement", path, "--json", *options)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (LONG, []),
        (LONG.replace("item,worker,label", "Take,Who,Felt"), ["--item", "take", "--rater", "who"]),
        ("Votes\nclip;Ann;Bo;Cy\n1;x;X;x\n2;y;y;x\n3;y;y;\n", []),
        ("id,note,a,b,c\n1,fine,x,x,x\n2,odd,y,y,x\n3,,y,y,\n", ["--columns", "a,b,c"]),
        ("id,x,y\n1,3,0\n2,1,2\n3,0,2\n", ["--counts"]),
        (LONG.replace("\n", ",human\n").replace("label,human", "label,rater_kind") + "1,m,y,model\n", []),
    ],
)
def test_every_layout_gives_the_same_alpha(tmp_path, content, options):
    (tmp_path / "votes.csv").write_text(content)
    result = agreement(tmp_path / "votes.csv", *options)
    assert (result["alpha"], result["votes"], result["kept"]["clips"]) == (1 - 7 / 16, 8, 2)
    assert "0.5625" in cli("agreement", tmp_path / "votes.csv", *options).stdout


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (LONG.replace("worker", "who"), [], "name the column of raters with --rater"),
        (LONG.replace("item", "take"), [], "--item"),
        ("id,rater,mood,intent\n1,a,x,y\n", [], "--value: mood, intent"),
        ("id,rater,modality,mood\n1,a,face,x\n1,a,voice,y\n", [], "--where modality=face"),
        (LONG, ["--level", "interval"], "'x', given to clip 1, is not a number"),
        (LONG, ["--label-by", "mean"], "majority or dawid_skene"),
        ("id,x,y\n1,3,0\n", ["--counts", "--label-by", "dawid_skene"], "needs each rater's own votes"),
        ("id,x,y\n1,0.7,0.3\n", ["--counts"], "not a count"),
    ],
)
def test_what_is_ambiguous_is_named(tmp_path, content, options, message):
    (tmp_path / "votes.csv").write_text(content)
    result = cli("agreement", tmp_path / "votes.csv", *options)
    assert (result.exit_code, message in result.stderr) == (1, True), result.output


def labels_against_gold(tmp_path, folder, votes, *options):
    result = agreement(real(f"crowd-truth/{folder}/{votes}"), "--labels", tmp_path / "labels.csv", *options)
    gold = pl.read_csv(real(f"crowd-truth/{folder}/truth.csv"), infer_schema=False).select(id=pl.nth(0), truth="truth")
    return result, pl.read_csv(tmp_path / "labels.csv", infer_schema=False).join(gold, on="id")


@pytest.mark.parametrize(
    ("folder", "alpha", "majority", "dawid_skene"),
    [
        ("face_sentiment", 0.4949, 0.6367, 0.6404),
        ("tweet_sentiment", 0.1493, 0.9335, 0.9600),
        ("weather_sentiment", 0.5212, 0.8533, 0.8367),
        ("rte", 0.2415, 0.8969, 0.9275),
    ],
)
def test_the_crowd_sets_reference_values(tmp_path, folder, alpha, majority, dawid_skene):
    result, rows = labels_against_gold(tmp_path, folder, "label.csv")
    assert result["alpha"] == pytest.approx(alpha, abs=0.001)
    credit = []
    for soft, truth in rows.select("soft_label", "truth").rows():
        shares = dict(part.split("=") for part in soft.split(";"))
        top = [label for label, share in shares.items() if float(share) == max(map(float, shares.values()))]
        credit.append((truth in top) / len(top))
    rows = rows.with_columns(pl.col("agreement").cast(float), credit=pl.Series(credit))
    assert rows["credit"].mean() == pytest.approx(majority, abs=0.001)
    rising = [rows.filter(pl.col("agreement") >= share)["credit"].mean() for share in (0, 0.6, 0.7, 0.8)]
    assert rising == sorted(rising)

    _, rows = labels_against_gold(tmp_path, folder, "label.csv", "--label-by", "dawid_skene")
    assert rows["label"].eq_missing(rows["truth"]).mean() > dawid_skene - 0.01  # as good as the plain model


def test_mean_ratings_of_the_affect_set(tmp_path):
    _, rows = labels_against_gold(tmp_path, "snow_affect", "answer.csv", "--level", "interval")
    assert (rows["label"].cast(float) - rows["truth"].cast(float)).abs().mean() == pytest.approx(12.02, abs=0.005)
