import runpy

from tests.support import ROOT, need


def test_the_example_equals_its_hand_chained_twin(tf, keras, capsys):
    need("ai_edge_litert")
    runpy.run_path(str(ROOT / "examples/pipeline/classify.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert "'photos': TensorSpec((B, 16, 16, 3), UInt8)" in printed
    assert printed.endswith("64 batches equal the hand-chained results, from one thread and from eight\n")
