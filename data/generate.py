"""Write the sample file: 40 plays from `stck.datasets.make_linear`, with their true labels."""

import sys

import stck

plays, labels = stck.datasets.make_linear(n=40, noise=0.025, random_state=0)
frame = plays.to_frame().round(3)
frame["label"] = labels[frame["trajectory"]]
frame.to_csv(sys.argv[1], index=False, lineterminator="\n")
