"""The `gr_correntropy` command.

It stands outside `gnuradio.correntropy` so that `doctor` still runs when that cannot be imported.
"""
