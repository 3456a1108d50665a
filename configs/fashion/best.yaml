# Clothes stand upright and fill the picture, but may face either way.
network: {stages: [[48, 48], [96, 96], [128, 128]], dropout: 0.2}
augment: {shift: 1, erase: 9, flip: true}
test_both_ways: true
validation_size: 2000
learning_rate: 0.004
batch_size: 256
epochs: 24
