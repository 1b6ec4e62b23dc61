"""Made-up corpora in each documented layout, with the defects that the real ones are known for."""

import json
import pickle
from dataclasses import dataclass, field

import h5py
import numpy as np
import xlsxwriter


@dataclass
class Miniature:
    source: str
    files: dict  # the first holds the labels; text, bytes, a sheet's rows, or the videos of a .csd file
    media: dict  # each file's clip, or its reason in the ledger
    answers: dict  # "clip question", or "clip question modality"
    spans: dict = field(default_factory=dict)  # some columns of some clips

    def write(self, folder):
        for name, content in {**self.files, **{name: name for name in self.media}}.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if name.endswith(".xlsx"):
                with xlsxwriter.Workbook(path) as workbook:
                    sheet = workbook.add_worksheet()
                    for number, row in enumerate(content):
                        sheet.write_row(number, 0, row)
            elif name.endswith(".csd"):
                with h5py.File(path, "w") as file:
                    for video, segments in content.items():
                        file[f"All Labels/data/{video}/intervals"] = np.array(segments)[:, :2]
                        file[f"All Labels/data/{video}/features"] = np.array(segments, "float32")[:, 2:]
            else:
                text = json.dumps(content) if name.endswith(".json") else content
                path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return folder


def turn(clip_id, speaker, text):
    return {"clip_id": clip_id, "speaker": speaker, "text": text}


IEMOCAP = Miniature(
    "iemocap",
    {
        "Session1/dialog/EmoEvaluation/Ses01F_impro05a.txt": (
            "% [START_TIME - END_TIME] TURN_NAME EMOTION [V, A, D]\n\n"
            "[0.2000 - 1.1000]\tSes01F_impro05a_F000\tfru\t[2.0000, 3.5000, 3.0000]\n"
            "C-E2:\tFrustration; Anger;\t()\nC-E3:\tFrustration;\t(tired; val 5)\nC-E4:\tFrustration;\t()\n"
            "C-F1:\tNeutral;\t(a remark)\n"
            "A-E3:\tval 2; act 4; dom  3;\t()\nA-E4:\tval 3; act ; dom  7;\t()\nA-F1:\tval 5; act 1; dom  1;\t()\n\n"
            "[1.0000 - 1.9000]\tSes01F_impro05a_M000\txxx\t[2.5000, 2.5000, 2.5000]\n"
            "C-E2:\tExcited;\t()\nC-E3:\tHappiness;\t()\nC-E4:\tOther;\t(amused)\n"
        ),
        "Session1/dialog/EmoEvaluation/Attribute/Ses01F_impro05a_e3_atr.txt": "[another format",
        "Session1/dialog/transcriptions/Ses01F_impro05a.txt": (
            "Ses01F_impro05a_F000 [000.2000-001.1000]: Not again.\nM: Hm.\n"
            "Ses01F_impro05a_MXX0 [000.5000-000.7000]: Oh.\n"
            "Ses01F_impro05a_M000 [001.0000-001.9000]: [LAUGHTER] Yes: again.\n"
        ),
        "Session5/dialog/EmoEvaluation/Ses05M_script01_1b.txt": (
            "[3.0 - 4.0]\tSes05M_script01_1b_F000\tsad\t[2, 2, 2]\r\n\r\n"
            "[5.0 - 6.0]\tSes05M_script01_1b_M000\texc\t[4, 4, 4]\r\n"
        ),
    },
    {
        "Session1/dialog/avi/DivX/Ses01F_impro05a.avi": "Ses01F_impro05a_F000 Ses01F_impro05a_M000",
        "Session1/dialog/wav/Ses01F_impro05a.wav": "other_copy",
        "Session1/sentences/wav/Ses01F_impro05a/Ses01F_impro05a_F000.wav": "other_copy",
        "Session5/sentences/wav/Ses05M_script01_1b/Ses05M_script01_1b_F000.wav": "Ses05M_script01_1b_F000",
        "Session5/dialog/wav/Ses05M_script01_1b.wav": "Ses05M_script01_1b_M000",
    },
    {
        "Ses01F_impro05a_F000 emotion": "frustration",
        "Ses01F_impro05a_F000 emotions": "frustration",
        "Ses01F_impro05a_F000 valence": "2.5",
        "Ses01F_impro05a_F000 dominance": "3",
        "Ses01F_impro05a_M000 emotion": "a tie",
        "Ses01F_impro05a_M000 published_emotion": None,
        "Ses05M_script01_1b_M000 published_emotion": "excited",
    },
    {
        "Ses01F_impro05a_F000": {"speaker": "Ses01F", "crop": "0,0,0.5,1", "start": 0.2, "end": 1.1, "context": []},
        "Ses01F_impro05a_M000": {
            "speaker": "Ses01M",
            "crop": "0.5,0,0.5,1",
            "text": "Yes: again.",
            "context": [
                turn("Ses01F_impro05a_F000", "Ses01F", "Not again."),
                turn("Ses01F_impro05a_MXX0", "Ses01M", "Oh."),
            ],
        },
        "Ses05M_script01_1b_F000": {"sex": "female", "corpus": "scripted", "crop": None, "start": None},
        "Ses05M_script01_1b_M000": {"crop": None, "start": 5},
    },
)

_SCORES = "video_id,clip_id,text,label,label_T,label_A,label_V,annotation,mode\n"
_MOSEI_LABELS = {  # start, end, sentiment, happy, sad, anger, surprise, disgust, fear; not in order of time
    "-a_": [[9, 12, 1 / 3, 0, 0, 0, 0, 0, 0], [-0.4, 3.5, -2, 0, 1 / 3, 2, 0, 0, 0], [13, 15, 1 / 3, 1, 0, 0, 0, 0, 0]],
    "007": [[1, 2, 0, 0, 0, 0, 0, 0, 1], [3, 4, 1, 1, 0, 0, 0, 0, 0], [5, 6, 1, 0, 0, 0, 1, 0, 0]],
}
_SCENE = {"utterance": "Lovely.", "speaker": "ANN", "context": ["It rains."], "context_speakers": ["PERSON1"]}
_TALK = "Sr_No,Subtitle,Script,Dia_No,Utt_No,video_name,Season,Episode,emotion,intent,speaker\n"
_ASKED = '"","localid","sessionNums","queryType","questNum","ttr","clipName","respEmo"\n'
_ANSWERS = [("r1", 1, 900, "A"), ("r2", 2, 10001, "S"), ("r3", 3, "NA", "A"), ("r4", 4, 10000, "N")]

CREMA_D = Miniature(
    "crema-d",
    {
        "processedResults/tabulatedVotes.csv": ",A,D,F,H,N,S,fileName\n100001,2,0,0,0,1,0,1001_DFA_ANG_XX",
        **dict.fromkeys(
            ["finishedResponses.csv", "finishedEmoResponses.csv"],
            _ASKED + "".join(f"{n},{who},{n},1,7,{ms},1001_DFA_ANG_XX,{vote}\n" for who, n, ms, vote in _ANSWERS),
        ),
    },
    {"AudioWAV/1001_DFA_ANG_XX.wav": "1001_DFA_ANG_XX", "AudioMP3/1001_DFA_ANG_XX.mp3": "other_copy"},
    {"1001_DFA_ANG_XX emotion voice": "angry"},
)

MINIATURES = {
    "iemocap": IEMOCAP,
    "crema-d": CREMA_D,
    "meld": Miniature(
        "meld",
        {"dev_sent_emo.csv": "Utterance,Speaker,Emotion,Sentiment,Dialogue_ID,Utterance_ID\nHm.,Al,joy,positive,0,1\n"},
        {"dev_splits_complete/dia0_utt1.mp4": "dev_dia0_utt1", "dev_splits_complete/dia0_utt11.mp4": "no_row"},
        {"dev_dia0_utt1 emotion": "joy", "dev_dia0_utt1 sentiment": "positive"},
    ),
    "ravdess": Miniature(
        "ravdess",
        {},
        {"Actor_07/03-02-02-02-01-02-07.wav": "02-02-02-01-02-07"},
        {"02-02-02-01-02-07 emotion": "calm"},
    ),
    "cmu-mosi": Miniature(
        "cmu-mosi",
        {
            "label.csv": _SCORES
            + "-a_b,4,it was fine,0.2,,,,Positive,validation\n-a_b,14,hm,0.0,,,,Neutral,test\n"
            + "007,1,no,-3.0,,,,Negative,train\n007,2,yes,1.0,,,,Positive,train\n"
        },
        {"Raw/-a_b/4.mp4": "-a_b_4", "Raw/-a_b/14.mp4": "-a_b_14", "flat/007_1.mp4": "007_1"},
        {
            "-a_b_4 sentiment": "positive",
            "-a_b_4 fine_sentiment": "weak positive",
            "-a_b_14 sentiment": "neutral",
            "007_1 fine_sentiment": "very strong negative",
            "007_2 fine_sentiment": "positive",
        },
        {"-a_b_4": {"split": "validation", "dialogue": "-a_b", "text": "it was fine"}},
    ),
    "cmu-mosi, raw": Miniature(
        "cmu-mosi",
        {
            "CMU_MOSI_Opinion_Labels.csd": {"a_b": [[5, 6, 0.8], [1, 2, -2.4]]},
            "Raw/Transcript/Segmented/a_b.annotprocessed": "1_DELIM_IT WAS FINE\n2_DELIM_ AWFUL\n",
            "cmu_mosi_std_folds.py": "raise SystemExit\nstandard_train_fold=[]\nstandard_valid_fold=['x',\n 'a_b']",
        },
        {"Raw/Video/Segmented/a_b_2.mp4": "a_b_2", "Raw/Video/Full/a_b.mp4": "not_a_clip"},
        {"a_b_1 score": "0.8", "a_b_2 fine_sentiment": "strong negative"},
        {"a_b_2": {"text": "AWFUL", "split": "validation", "start": None}},
    ),
    "cmu-mosei": Miniature(
        "cmu-mosei",
        {
            "label.csv": "video_id,clip_id,text,label,annotation,mode,label_T,label_A,label_V\n"
            + "-a_,10,c,0.333333343,,test\n-a_,2,a,-2,,test\n-a_,9,b,0.333333343,,test\n"
            + "007,0,d,0,,train\n007,2,e,1,,train",
            "CMU_MOSEI_Labels.csd": _MOSEI_LABELS,
        },
        {"Raw/-a_/2.mp4": "-a__2", "Raw/007/0.mp4": "007_0"},
        {
            "-a__2 emotions": "anger;sad",
            "-a__2 compound_emotions": "anger;sad",
            "-a__10 compound_emotions": None,
            "-a__9 emotions": None,
            "-a__10 emotions": "happy",
            "007_0 emotions": "fear",
            "007_2 emotions": None,  # two segments have its score, and a row is missing
            "007_2 sentiment": "positive",
            "007_2 fine_sentiment": "positive",
        },
    ),
    "cmu-mosei, raw": Miniature(
        "cmu-mosei",
        {
            "CMU_MOSEI_Labels.csd": _MOSEI_LABELS,
            "Raw/Transcript/Segmented/Combined/-a_.txt": "-a____0___-0.4___3.5___Go away\n-a____1___4___8___Unrated\n"
            "-a____2___9.0___12.0___Well\n",
            "cmu_mosei_std_folds.py": "standard_test_fold = ['-a_', 'unlabelled']",
        },
        {"Raw/Videos/Full/Combined/-a_.mp4": "-a__0 -a__2 -a_@13000-15000"},
        {"-a__0 emotions": "anger;sad", "-a__2 sentiment": "positive", "007@3000-4000 emotions": "happy"},
        {"-a__0": {"start": 0, "end": 3.5, "text": "Go away", "split": "test"}, "007@1000-2000": {"split": None}},
    ),
    "ch-sims": Miniature(
        "ch-sims",
        {"label.csv": _SCORES + "video_0003,0012,今天不错,0.4,0.6,-0.2,0.0,Positive,valid\n"},
        {"Raw/video_0003/0012.mp4": "video_0003_0012", "Raw/video_0004/0012.mp4": "no_row"},
        {
            "video_0003_0012 sentiment": "positive",
            "video_0003_0012 sentiment voice": "negative",
            "video_0003_0012 sentiment face": "neutral",
            "video_0003_0012 text_sentiment": "positive",
        },
        {"video_0003_0012": {"text": "今天不错", "language": "zh", "split": "validation"}},
    ),
    "ch-sims, no header": Miniature(
        "ch-sims",
        {"label.csv": "video_0003,0012,今天不错,0.4,0.6,-0.2,0.0,Positive,valid\n"},
        {"Raw/video_0003/0012.mp4": "video_0003_0012"},
        {"video_0003_0012 sentiment": "positive", "video_0003_0012 sentiment voice": "negative"},
        {"video_0003_0012": {"text": "今天不错", "split": "validation"}},
    ),
    "ch-sims-v2, named in full": Miniature(
        "ch-sims-v2",
        {
            "CH-SIMS v2(s)/meta.csv": _SCORES + "aqgy3_0001,0,好,0.8,0,0,0,Positive,test\n",
            "CH-SIMS v2(u)/meta.csv": _SCORES + "aqgy3_0002,00000,好,,,,,,\n",
        },
        {"CH-SIMS v2(s)/Raw/aqgy3_0001/00000.mp4": "aqgy3_0001_0"},
        {"aqgy3_0001_0 sentiment": "positive"},
    ),
    "ch-sims, first release": Miniature(
        "ch-sims",
        {
            "metadata/sentiment/label_M.csv": "video_id,clip_id,label\nvideo_0001,0001,-1.0\nvideo_0001,0002,0.0\n",
            "metadata/sentiment/label_A.csv": "video_id,clip_id,label\nvideo_0001,0002,0.2\n",
            "metadata/Translation.csv": "video_id,clip_id,Chinese,English\nvideo_0001,0002,好吧,All right\n",
            "metadata/train_index.csv": "index\n0\n",
            "metadata/val_index.csv": "index\n1\n",
        },
        {"Raw/video_0001/0002.mp4": "video_0001_0002"},
        {"video_0001_0001 sentiment": "negative", "video_0001_0002 sentiment voice": "positive"},
        {"video_0001_0001": {"split": "train"}, "video_0001_0002": {"split": "validation", "text": "好吧"}},
    ),
    "ch-sims-v2": Miniature(
        "ch-sims-v2",
        {  # as a Chinese Excel saves it again
            "ch-simsv2s/meta.csv": (_SCORES + "aqgy3_0001,0,我真的不知道,-0.8,0,0,0,Negative,test\n").encode("gbk"),
            "ch-simsv2u/meta.csv": _SCORES + "aqgy3_0002,00000,好,,,,,,\n",
        },
        {"ch-simsv2s/Raw/aqgy3_0001/00000.mp4": "aqgy3_0001_0"},
        {"aqgy3_0001_0 sentiment": "negative"},
        {"aqgy3_0001_0": {"text": "我真的不知道"}},
    ),
    "dfew": Miniature(
        "dfew",
        {
            "Annotation/annotation.xlsx": [
                "1happy 2sad 3neutral 4angry 5surprise 6disgust 7fear order label".split(),
                [0, 8, 1, 0, 0, 0, 1, 42, 2],
                [5, 0, 0, 0, 5, 0, 0, 1, 0],
                [0, 0, 0, 3, 0, 7, 0, 10, 6],
            ],
            "EmoLabel_DataSplit/test(single-labeled)/set_1.csv": "video_name,label\n42,2\n",
            "EmoLabel_DataSplit/train(single-labeled)/set_2.csv": "video_name,label\n42,2\n",
            "Clip/clip_224x224/00042/00042_00001.jpg": "",
        },
        {
            "Clip/original/part_1/42.mp4": "42",
            "Clip/original/part_1/1.mp4": "1",
            "Clip/clip_224x224_avi/00042.avi": "other_copy",
        },
        {"42 emotion": "sad", "1 emotion": "a tie", "10 emotion": "disgust"},
        {"42": {"split": "test"}, "1": {"split": None}},
    ),
    "dfew, folds alone": Miniature(
        "dfew", {"single_trainset_1.csv": "video_name,label\n00007,4\n"}, {"7.mp4": "7"}, {"7 emotion": "angry"}
    ),
    "mafw": Miniature(
        "mafw",
        {
            "Labels/single-set.xlsx": [["Single"], ["clip", "anger", "single_label"], ["00151.mp4", 0.1, 6]],
            "Labels/multi-set.xlsx": [["clip", "anger", "multi_label"], ["00151.mp4", 0.1, "6,10"]],
            "Labels/annotation.xlsx": [["clip", "invalid"], ["00151.mp4", 0], ["00009.mp4", 0.93]],
            "Labels/descriptive_text.xlsx": [["00151.mp4", "他叹气。", "He sighs."]],
            "Train & Test Set/single/no_caption/set_1/test.txt": "00151.mp4 sadness\n",
            "Train & Test Set/compound/no_caption/set_1/train.txt": (
                "00151.mp4 sadness_helplessness\n00152.mp4 fear_surprise\n00153.mp4 anger\n"
            ),
            "Train & Test Set/single/with_caption/set_1/test.txt": "00151.mp4\tsadness\t叹气\tsighs".encode("gb18030"),
        },
        {"data/clips/00151.mp4": "00151", "data/clips/00009.mp4": "00009"},
        {
            "00151 emotion": "sadness",
            "00151 emotions": "helplessness;sadness",
            "00151 description": "He sighs.",
            "00152 emotions": "fear;surprise",
            "00153 emotions": None,
            "00009 emotion": None,
        },
        {"00151": {"split": "test", "text": None}, "00152": {"split": "train"}},
    ),
    "mer2023": Miniature(
        "mer2023",
        {
            "train-label.csv": "name,discrete,valence\nsample_00001234,worried,-1.5\n",
            "test3-label.csv": "name,discrete,valence\nsample_00000002,happy,-10\nsample_00000003,sad,\n",
        },
        {"train/sample_00001234.avi": "sample_00001234", "test3/sample_00000002.mp4": "sample_00000002"},
        {"sample_00001234 emotion": "worried", "sample_00001234 valence": "-1.5", "sample_00000002 valence": None},
        {"sample_00000002": {"split": "test", "corpus": "test3"}},
    ),
    "mer2024": Miniature(
        "mer2024",
        {
            "label-disdim.csv": "name,discrete\nsample_1,angry\n",
            "label-transcription.csv": "name,chinese\nsample_1,走开",
        },
        {"video-labeled/sample_1.mp4": "sample_1", "video-unlabeled-with-test2noise/samplenew3_1.mp4": "no_row"},
        {"sample_1 emotion": "angry"},
        {"sample_1": {"text": "走开"}},
    ),
    "mer2025": Miniature(
        "mer2025",
        {
            "track1_train_disdim.csv": "name,discrete,valence\nsample_1,angry,-10\n",
            "track2_train_ovmerd.csv": "name,openset\nsample_1,\"['Uneasy', 'let down']\"\nsample_2,\"['glad']\"\n",
            "track3_train_ovmerd.csv": "name,reason\nsample_2,She smiles.\n",
            "subtitle_chieng.csv": "name,chinese,english\nsample_1,走开,Go\nsample_3,好,Good\n",
        },
        {"video/sample_1.mp4": "sample_1", "audio/sample_1.wav": "other_copy", "video/sample_3.mp4": "no_row"},
        {
            "sample_1 emotion": "angry",
            "sample_1 valence": None,
            "sample_1 open_emotions": "let down;uneasy",
            "sample_2 description": "She smiles.",
        },
        {"sample_1": {"text": "走开"}},
    ),
    "mer2026": Miniature(
        "mer2026",
        {"track2_train_human.csv": 'name,openset\nsample_1,"[worried, tense]"\n'},
        {"video/sample_1.mp4": "sample_1"},
        {"sample_1 open_emotions": "tense;worried"},
    ),
    "mer-caption-plus": Miniature(
        "mer-caption-plus",
        {"track2_train_mercaptionplus.csv": "name,openset\nsample_1,\"['calm']\"\nsample_2,[]\n"},
        {"video/sample_1.mp4": "sample_1"},
        {"sample_1 open_emotions": "calm", "sample_2 open_emotions": None},
    ),
    "nemo": Miniature(
        "nemo",
        {"data.tsv": "file_id\temotion\traw_text\tspeaker_id\tgender\tage\nA_fear_1.wav\tfear\tTak.\t  A\tmale\t9\n"},
        {"samples/A_fear_1.wav": "A_fear_1"},
        {"A_fear_1 emotion": "fear"},
        {"A_fear_1": {"speaker": "A", "sex": "male", "age": 9, "text": "Tak.", "language": "pl"}},
    ),
    "urdu": Miniature(
        "urdu",
        {},
        {"Sad/SF3_F1_S01.wav": "Sad/SF3_F1_S01"},
        {"Sad/SF3_F1_S01 emotion": "sad"},
        {"Sad/SF3_F1_S01": {"speaker": "SF3", "sex": "female"}},
    ),
    "ased": Miniature(
        "ased",
        {},
        {"02Fearful/f2-03-01-02-99.wav": "f2-03-01-02-99"},
        {"f2-03-01-02-99 emotion": "fearful"},
        {"f2-03-01-02-99": {"speaker": "99", "sex": "male", "language": "am"}},
    ),
    "emodb": Miniature(
        "emodb",
        {},
        {"wav/08a02Tb.wav": "08a02Tb"},
        {"08a02Tb emotion": "sadness"},
        {"08a02Tb": {"speaker": "08", "sex": "female", "age": 34, "text": "Das will sie am Mittwoch abgeben."}},
    ),
    "esd": Miniature(
        "esd",
        {},
        {"0011/Angry/evaluation/0011_000351.wav": "0011_000351", "0002/Sad/0002_001051.wav": "0002_001051"},
        {"0011_000351 emotion": "angry"},
        {"0011_000351": {"split": "validation", "language": "en"}, "0002_001051": {"split": None, "language": "zh"}},
    ),
    "tess": Miniature(
        "tess",
        {},
        {"YAF_pleasant_surprised/YAF_back_ps.wav": "YAF_back_ps", "OAF_neutral/OA_bite_neutral.wav": "OA_bite_neutral"},
        {"YAF_back_ps emotion": "pleasant surprise"},
        {"OA_bite_neutral": {"speaker": "OAF", "sex": "female"}},
    ),
    "savee": Miniature(
        "savee",
        {},
        {"AudioData/DC/su01.wav": "DC/su01", "ALL/KL_a15.wav": "KL_a15"},
        {"DC/su01 emotion": "surprise", "KL_a15 emotion": "anger"},
        {"KL_a15": {"speaker": "KL", "sex": "male"}},
    ),
    "mc-eiu": Miniature(
        "mc-eiu",
        {
            "EnglishDialogues.csv": _TALK
            + "1,Yes.,,0,10,老友记,1,2,happy,agreeing,1\n2,Sure?,,0,2,老友记,1,2,surprise,questioning,0\n",
            "MandarinDialogues.csv": _TALK + "1,别怕,,0,2,某剧,,5,sad,consoling,0\n",
        },
        {
            "English_Dialogues_1/dia_0_utt_2.mp4": "en_dia_0_utt_2",
            "Mandarin_Dialogues/dia_0_utt_2.mkv": "zh_dia_0_utt_2",
        },
        {"en_dia_0_utt_2 emotion": "surprise", "zh_dia_0_utt_2 intent": "consoling"},
        {
            "en_dia_0_utt_10": {"speaker": "en_dia_0/1", "context": [turn("en_dia_0_utt_2", "Speaker 0", "Sure?")]},
            "zh_dia_0_utt_2": {"language": "zh", "context": []},
        },
    ),
    "mustard": Miniature(
        "mustard",
        {
            "data/sarcasm_data.json": {
                "1_77": {**_SCENE, "show": "BBT", "sarcasm": True},
                "2_7": {**_SCENE, "show": "FRIENDS", "sarcasm": False},
            }
        },
        {
            "utterances_final/1_77.mp4": "1_77",
            "context_final/1_77_c.mp4": "not_a_clip",
            "context_final/2_7.mp4": "not_a_clip",
        },
        {"1_77 sarcasm": "true", "2_7 sarcasm": "false"},
        {"1_77": {"split": "train", "context": [turn("1_77_c_0", None, "It rains.")]}, "2_7": {"split": "test"}},
    ),
    "mustard-pp": Miniature(
        "mustard-pp",
        {
            "mustard++_text.csv": "SCENE,KEY,SENTENCE,SPEAKER,SHOW,Sarcasm,Sarcasm_Type,Implicit_Emotion,Valence\n"
            '3_S1,3_S1_c_00,"It\nrains.",-,SV,,,,\n3_S1,Disgust,Lovely.,ANN,SV,1,PRO,Ridicule,3\n'
        },
        {"final_utterance_videos/3_S1_u.mp4": "3_S1", "final_context_videos/3_S1_c.mp4": "not_a_clip"},
        {"3_S1 sarcasm": "true", "3_S1 sarcasm_type": "propositional", "3_S1 implicit_emotion": "ridicule"},
        {"3_S1": {"speaker": "ANN", "corpus": "sv", "context": [turn("3_S1_c_0", None, "It rains.")]}},
    ),
    "ur-funny": Miniature(
        "ur-funny",
        {
            "humor_label_sdk.pkl": pickle.dumps({12: 1, np.int64(7): np.int64(0)}, 2),
            "data_folds.pkl": pickle.dumps({"train": [12], "dev": np.array([7]), "test": []}, 5),
            "language_sdk.pkl": pickle.dumps(
                {12: {"punchline_sentence": "it fell", "context_sentences": ["i built it"], "at": np.ones((2, 2))}}, 3
            ),
        },
        {"urfunny2_video/12.mp4": "12", "urfunny2_video/112.mp4": "no_row"},
        {"12 humour": "true", "7 humour": "false"},
        {"12": {"text": "i built it it fell", "split": "train"}, "7": {"split": "validation", "text": None}},
    ),
    "smile": Miniature(
        "smile",
        {
            "annotations/GT_laughter_reason.json": {"1_77": "The audience laughed because Ann lied.", "90": "A pun."},
            "annotations/data_split.json": [{"train_data": ["1_77"]}, {"validation": [90]}],
            "annotations/multimodal_textual_representation.json": {
                "1_77": {"Video title": "x", "Video clips": {"10": {"Utterance": "Lovely."}, "2": {"Utterance": "Hm."}}}
            },
        },
        {"videos/video_clips/1_77.mp4": "1_77", "videos/video_segments/1_77_seg_0.mp4": "not_a_clip"},
        {"1_77 laughter_reason": "The audience laughed because Ann lied."},
        {"1_77": {"text": "Hm. Lovely.", "split": "train"}, "90": {"corpus": "ted", "split": "validation"}},
    ),
    "mintrec": Miniature(
        "mintrec",
        {
            "dev.tsv": 'season\tepisode\tclip\ttext\tlabel\nS04\tE02\t17\t"sorry, he said\tApologize\n'
            'S04\tE03\t17\thelp" me\tAsk for help\n'
        },
        {"raw_data/S04/E02/17.mp4": "S04_E02_17"},
        {"S04_E02_17 intent": "apologise", "S04_E03_17 intent_class": "goal"},
        {"S04_E02_17": {"text": '"sorry, he said', "split": "validation"}},
    ),
    "caer": Miniature(
        "caer",
        {},
        {"test/Anger/0001.avi": "test/Anger/0001", "validation/Happy/0001.avi": "validation/Happy/0001"},
        {"test/Anger/0001 emotion": "anger", "validation/Happy/0001 emotion": "happy"},
        {"validation/Happy/0001": {"split": "validation"}},
    ),
    "bold": Miniature(
        "bold",
        {"clips.csv": "id,file,fine_emotions\na,a.mp4,Peace;Doubt/Confusion\n"},
        {"a.mp4": "a"},
        {"a fine_emotions": "doubt/confusion;peace"},
    ),
    "e3": Miniature("e3", {"clips.csv": "id,file,emotion\na,a.mp4,scared\n"}, {"a.mp4": "a"}, {"a emotion": "scared"}),
    "fmsa-sc": Miniature(
        "fmsa-sc",
        {"clips.csv": "id,file,fine_sentiment\na,a.mp4,weak positive\n"},
        {"a.mp4": "a"},
        {"a fine_sentiment": "weak positive"},
    ),
}
