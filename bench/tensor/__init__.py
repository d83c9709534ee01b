"""The tensor method beside QTensor and quimb, on QTensor's own cases."""
