# The bundled reader, given the data set that docs/reading.md describes as --dataset.
model: reader
network: {depth: 2, context: 1, overview: 2}
dataset: lines
train_size: 800000
real_share: 0.16
loss: ctc
optimizer: muon
learning_rate: 0.004
muon_factor: 1
momentum: 0.9
muon_decay: 0.1
schedule: one_cycle
warmup: 0.01
batch_size: 48
epochs: 1
validate_every: 1000
