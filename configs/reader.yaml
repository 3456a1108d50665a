# The bundled reader. docs/reading.md says what its lines are made from.
model: reader
dataset: lines
validation_size: 3000
augment: {rotate: 2, zoom: 0.05, shift: 1}
loss: ctc
optimizer: muon
learning_rate: 0.004
muon_factor: 1
momentum: 0.9
muon_decay: 0.1
schedule: one_cycle
warmup: 0.03
batch_size: 128
epochs: 3
