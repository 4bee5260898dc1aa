import time

import numpy as np
import pmt
import pytest
from gnuradio import blocks, correntropy, gr
from gnuradio.correntropy.blocks.status_display import status_display
from PyQt5 import QtWidgets


@pytest.fixture(scope="module")
def application():
    return QtWidgets.QApplication(["test", "-platform", "offscreen"])


def caption_after_running(application, top, display, awaited):
    caption = display.widget().findChild(QtWidgets.QLabel)
    top.start()
    deadline = time.monotonic() + 30
    while awaited not in caption.text() and time.monotonic() < deadline:
        application.processEvents()
        time.sleep(0.01)
    top.stop()
    top.wait()
    return caption.text()


def test_it_shows_a_meters_status_after_malformed_messages(application):
    top, meter = gr.top_block(), correntropy.link_meter()
    display = status_display(figure="ser", labels=["<ours>"])
    for junk in pmt.PMT_T, pmt.to_pmt({"taps": "x"}), pmt.to_pmt({"offset": "x", "ser": "y"}):
        display.to_basic_block()._post(pmt.intern("status"), junk)
    sent = correntropy.symbol_source().process(1000)
    received = np.where(np.arange(1000) % 50, sent, -sent)
    top.connect(blocks.vector_source_f(received, True), (meter, 0))
    top.connect(blocks.vector_source_f(sent, True), (meter, 1))
    top.msg_connect(meter, "status", display, "status")
    assert "&lt;ours&gt;</b> SER 2.00%" in caption_after_running(application, top, display, "SER")


def test_tap_error_is_the_distance_from_the_reference(application):
    top, equalizer = gr.top_block(), correntropy.equalizer_ff("4pam", num_taps=3)
    equalizer.freeze()
    display = status_display(figure="tap_error", reference=[0.1, 1, 0])
    top.connect(correntropy.symbol_source(), equalizer, blocks.null_sink(gr.sizeof_float))
    top.msg_connect(equalizer, "status", display, "status")
    assert "tap error -20.0 dB" in caption_after_running(application, top, display, "tap error")
    display.set_reference([0.01, 1, 0])
    assert "tap error -40.0 dB" in caption_after_running(application, top, display, "-40.0")


@pytest.mark.parametrize("bad", [{"figure": "eye"}, {"labels": "one"}, {"history": 0}])
def test_bad_arguments_are_named(application, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        status_display(**bad)
