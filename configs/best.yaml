model: best
network: {dropout: 0.2}
augment: {rotate: 12, zoom: 0.14, shift: 2}
label_smoothing: 0.1
optimizer: muon
learning_rate: 0.002
muon_factor: 2.5
momentum: 0.9
muon_decay: 0.1
schedule: one_cycle
warmup: 0.05
batch_size: 128
epochs: 12
min_steps: 300
