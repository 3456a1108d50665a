# The budget is in steps, just under half an epoch of MNIST, so a small data set trains as long.
model: fast
label_smoothing: 0.1
optimizer: muon
learning_rate: 0.01
muon_factor: 8
momentum: 0.7
beta2: 0.95
muon_decay: 0.3
schedule: one_cycle
warmup: 0.1
batch_size: 192
steps: 140
