import subprocess
import sys
import zlib

import pytest

from byheart.common.entries import Source
from byheart.common.terms import encode_terms, terms


def test_the_stored_format_is_frozen():
    words = ["food", "the", "cat", "buy", "pay-22", "pay", "22", "0", "?", "北京", "北", "京"]
    expected = b"".join(zlib.crc32(word.encode()).to_bytes(4, "little") for word in words)
    assert encode_terms(Source("note", "The cats bought PAY-22? 北京", "Food")) == expected


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("munchen", "nach München"),
        ("da nang", "Đà Nẵng ★"),
        ("КАЗАНИ", "живёт в Казани"),
        ("running", "she ran"),
        ("parse invoice total", "parseInvoiceTotals()"),
        ("e_conn_7731", "E_CONN_7731 is raised"),
        ("北京", "我下周去北京开会"),
        ("猫", "我的猫很可爱"),
        ("서울", "서울에서 일합니다"),
        ("ｐｙｔｈｏｎ", "Python"),
    ],
)
def test_a_query_has_the_terms_of_the_text_it_should_find(query, text):
    assert terms(query)
    assert set(terms(query)) <= set(terms(text))


def test_light_modules_import_no_heavy_library():
    code = (
        "import sys, byheart.common.terms, byheart.search.excerpt, byheart.search.embedders as e;"
        "e.load_embedder(e.DEFAULT_MODEL);"
        "assert not {'numpy', 'onnxruntime', 'huggingface_hub'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
