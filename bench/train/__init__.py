"""Values and gradients of a mini-batch, beside lightning.qubit and TensorCircuit-NG."""
