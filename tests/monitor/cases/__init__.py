"""Sessions made up, and labelled, by a model: each kind of loop, and healthy look-alikes."""
