"""The toolkit's own readers, by the name that a source's file gives."""

from curation.corpora import (
    audformat,
    ch_sims,
    cmu,
    crema_d,
    dataset,
    dfew,
    iemocap,
    label_folders,
    links,
    mafw,
    mc_eiu,
    meld,
    mustard,
    pattern,
    smile,
    table,
    ur_funny,
)
from curation.corpora.benchmarks import avamerg, emobench_m, empathyagent, mme_emotion
from curation.corpora.corpus import reader

_OURS = {
    "ch-sims": ch_sims.read,
    "ch-sims-v2": ch_sims.read_v2,
    "cmu-mosei": cmu.read_mosei,
    "cmu-mosi": cmu.read_mosi,
    "crema-d": crema_d.read,
    "dfew": dfew.read,
    "iemocap": iemocap.read,
    "mafw": mafw.read,
    "mc-eiu": mc_eiu.read,
    "meld": meld.read,
    "mustard": mustard.read,
    "mustard-pp": mustard.read_plus_plus,
    "smile": smile.read,
    "ur-funny": ur_funny.read,
    "audformat": audformat.read,
    "dataset": dataset.read,
    "pattern": pattern.read,
    "folders": label_folders.read,
    "links": links.read,
    "table": table.read,
    "mme-emotion": mme_emotion.read,
    "emobench-m": emobench_m.read,
    "avamerg": avamerg.read,
    "empathyagent": empathyagent.read,
}
for name, read in _OURS.items():
    reader(name=name)(read)
