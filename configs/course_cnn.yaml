model: course_cnn
augment: {rotate: 8, zoom: 0.1, shift: 1}
label_smoothing: 0.1
optimizer: muon
learning_rate: 0.005
muon_factor: 2
muon_decay: 0.05
schedule: one_cycle
epochs: 4
min_steps: 300
