"""The gallery of enrolled people, its index, and the decision of who a face is."""
