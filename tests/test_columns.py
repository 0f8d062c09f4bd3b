"""Which column is which: read where there is one reading, and refused where there are two."""

import re
import shlex
from pathlib import Path

import pytest
from PIL import Image

from hybrid.errors import HybridError
from hybrid.formats.columns import columns
from hybrid.formats.labels import labels_for
from hybrid.formats.predictions import predictions_for, read_predictions
from hybrid.formats.table import read_table

NAMES = ["007", "001", "002"]


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(text):
        Path("t.csv").write_text(text.replace("/ ", "\n") + "\n")
        return "t.csv"

    return write


@pytest.mark.parametrize(
    "text",
    [
        "id,breed/ 007,cat/ 001,dog/ 002,cat",
        "fname,label/ 007.png,cat/ 001.png,dog/ 002.png,cat",
        "filename,labels/ 007.png,cat/ 001.png,dog/ 002.png,cat",
        "Bild;Tierart/ 007.png;cat/ 001.png;dog/ 002.png;cat",
        "My pets/ Bild,Tierart/ 007,cat/ 001,dog/ 002,cat",
        "id,img_name,label/ 0,007.png,cat/ 1,001.png,dog/ 2,002.png,cat",
        "id,shot,label/ 1,007.png,cat/ 2,001.png,dog/ 3,002.png,cat",
        "id,image_name,label/ 1,007,cat/ 2,001,dog/ 3,002,cat",
        ",code,species,split/ 0,007,cat,train/ 1,001,dog,test/ 2,002,cat,test",
        "id,patient,label/ 7,p9,cat/ 1,p8,dog/ 2,p7,cat",
        "image,mask,label/ 007.png,m1.png,cat/ 001.png,m2.png,dog/ 002.png,m3.png,cat",
        "filename, cat, dog/ 007.png, 1, 0/ 001.png, 0, 1/ 002.png, 1, 0",
        "image,cat,dog,is_valid/ 007,1.0,0.0,True/ 001,0.0,1.0,False/ 002,1.0,0.0,True",
        "image,class_id,class_name/ 007,0,cat/ 001,1,dog/ 002,0,cat",
        "image,label,true_label/ 007,dog,cat/ 001,dog,dog/ 002,dog,cat",
        "image,y_pred,y_true/ 007,dog,cat/ 001,dog,dog/ 002,dog,cat",
        "image,label,pred_label/ 007,cat,dog/ 001,dog,dog/ 002,cat,dog",
        "url,label/ http://x/007.png?w=1,cat/ http://x/001.png,dog/ http://x/002.png,cat",
        "007.png,cat/ 001.png,dog/ 002.png,cat",
        "007,cat/ 001,dog/ 002,cat",
        "007.png cat/ 001.png dog/ 002.png cat",
        "id,label/ 7.0,cat/ 1.0,dog/ 2.0,cat",
    ],
)
def test_labels_with_one_reading_are_read(save, capsys, text):
    assert labels_for(NAMES, save(text), files=False) == ["cat", "dog", "cat"]
    assert not capsys.readouterr().err


def test_a_gap_is_no_class_and_a_float_is_its_whole_number(save, capsys):
    file = save("image,label/ 007,1.0/ 001,/ 002,NA")
    assert labels_for(NAMES, file, files=False) == ["1", None, None]
    assert "the label is empty for 2 of 3: 001, 002" in capsys.readouterr().err
    assert labels_for(NAMES, file, files=False, classes=["0.0", "1.0"])[0] == "1.0"


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"video,label,{name},confidence/ a.mp4,cat,dog,0.75/ b.mp4,cat,cat,0.75"
            for name in ("pred_label", "predClass", "y_pred", "predictions", "y_hat", "output")
        ),
        "clip,label,ground_truth,score/ a,dog,cat,0.75/ b,cat,cat,0.75",
        "file,y_true,resnet,prob/ a,cat,dog,0.75/ b,cat,cat,0.75",
        "video,pred_idx,pred_name,pred_prob/ a,1,dog,0.75/ b,0,cat,0.75",
        "video,top1,top1_prob,top2,top2_prob/ a,dog,0.75,cat,0.2/ b,cat,0.75,dog,0.2",
        "video,label,inference_ms,true_prob,conf/ a,dog,31,0.1,0.75/ b,cat,29,0.2,0.75",
        "video,cat,dog/ a,0.25,0.75/ b,0.75,0.25",
        "video,label,prob_cat,prob_dog/ a,cat,0.25,0.75/ b,cat,0.75,0.25",
        "video,pred,p_cat,p_dog/ a,dog,0.25,0.75/ b,cat,0.75,0.25",
        "video,action,probability/ x/a.webm,dog,0.75/ x/B.MOV,cat,0.75",
    ],
)
def test_the_true_label_is_never_the_answer(save, text):
    assert predictions_for(["a", "b"], save(text)) == [("dog", 0.75), ("cat", 0.75)]


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (predictions_for, "video,a,b/ 001,.2,.8/ 002,#DIV/0!,.5/ 007,.9,.1", ":3: the probability"),
        (labels_for, "image,a,b/ 001,0,1/ 002,1,0/ 007,?,1", ':4: "\\?" should be 0 or 1'),
    ],
)
def test_one_bad_cell_does_not_change_how_a_file_is_read(save, read, text, message):
    with pytest.raises(HybridError, match=message):
        read(NAMES, save(text))


def test_the_probability_of_class_1_is_not_that_of_class_0(save):
    file = save("video,pred,prob/ a,0,0.25/ b,1,0.75")
    assert predictions_for(["a", "b"], file) == [("0", 0.75), ("1", 0.75)]


@pytest.mark.parametrize(
    ("read", "text", "first"),
    [
        (labels_for, "image,breed,coat/ 007,pug,short/ 001,lab,long", "pug"),
        (labels_for, "image,class,category/ 007,pug,dog/ 001,lab,dog", "pug"),
        (labels_for, "image,cat,dog/ 007,1,1/ 001,0,1", "1"),
        (labels_for, "id,code,label/ 1,007,a/ 2,001,b/ 7,002,c", "c"),
        (predictions_for, "video,label,resnet/ 007,cat,dog/ 001,dog,dog", ("cat", 1)),
        (predictions_for, "video,pred_a,pred_b/ 007,cat,dog/ 001,dog,dog", ("cat", 1)),
        (predictions_for, "video,label,logit_a,logit_b/ 007,a,-2,3/ 001,b,4,-1", ("a", 1)),
        (predictions_for, "video,label,score/ 007,0,.9/ 001,1,.8/ 002,0,.1", ("0", 0.9)),
        (predictions_for, "video,label/ 007,0.9/ 001,0.2", ("0.9", 1)),
    ],
)
def test_two_readings_are_refused_with_an_option_that_settles_it(save, read, text, first):
    with pytest.raises(HybridError, match="--column") as refusal:
        read(NAMES, save(text))
    (option,) = shlex.split(re.findall(r"--column (.*)\.$", str(refusal.value))[0])
    with columns(**dict([option.split("=")])):
        assert read(NAMES, "t.csv")[0] == first


def test_a_row_number_is_not_the_image_where_no_images_are_at_hand(save):
    with pytest.raises(HybridError, match='any of the columns "id", "code"'):
        read_predictions(save("id,code,label/ 0,007,a/ 1,001,b"))
    assert [path.name for path in read_predictions(save("id,breed/ 1,a/ 2,b"))] == ["1", "2"]


def test_the_command_line_names_columns(save, cli):
    Image.new("RGB", (4, 4)).save("a.png")
    command = ("predict", "a.png", "--model", save("image,label,net/ a,x,y/ b,y,y"), "--json")
    assert cli(*command).status == 2
    assert cli(*command, "--column", "prediction=net").json[0]["prediction"] == "y"
    assert cli(*command, "--column", "label=label").json[0]["prediction"] == "y"
    assert "there is no column nett" in cli(*command, "--column", "prediction=nett").err
    assert "ROLE=NAME" in cli(*command, "--column", "net").err
    assert "Choose from" in cli(*command, "--column", "guess=net").err


def test_independent_scores_make_a_multi_label_model(save):
    from hybrid.perception.classifiers import load_model

    model = load_model(save("image,label,probability/ a,x,0.9/ a,y,0.8/ b,x,0.1/ b,y,0.2"))
    assert model.multilabel
    assert model.lookup([Path("a.png")]) == [{"x": 0.9, "y": 0.8}]
    with pytest.raises(HybridError, match=":3: this contradicts"):
        load_model(save("image,label,probability/ a,x,0.9/ a,y,0.8/ b,x,0.1"))


def test_a_prediction_without_its_image_is_mentioned(save, cli):
    for name in "ab":
        Image.new("RGB", (4, 4)).save(f"{name}.png")
    result = cli("predict", ".", "--model", save("image,label/ a,x/ b,y/ c,x"))
    assert (result.status, result.err) == (0, "Note: t.csv: 1 predictions match no image: c.\n")


def videos(file):
    table = read_table(file, ["frame", "track", "x1"], ["video"])
    return table.divided("video", ["frame", "track"]).columns.get("video")


def test_a_column_that_tells_videos_apart_is_never_ignored(save):
    clashing = "seq,frame,track,x1/ a,1,1,5/ b,1,1,6/ a,2,1,7/ b,2,1,8"
    assert videos(save(clashing)) == ["a", "b", "a", "b"]
    in_doubt = save("seq,frame,track,x1/ a,1,1,5/ a,1,2,6/ b,1,3,7/ b,1,4,8/ b,2,4,9")
    with pytest.raises(HybridError, match=r"--column video=seq\. .* --column video=\."):
        videos(in_doubt)
    with columns(video="seq"):
        assert videos(in_doubt) == ["a", "a", "b", "b", "b"]
    with columns(video=""):
        assert videos(in_doubt) is None
    assert videos(save("conf,frame,track,x1/ 1,1,1,5/ 1,1,2,6/ .9,2,1,7/ .9,3,1,8")) is None
