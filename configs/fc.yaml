model: fc
network: {hidden: [512]}
label_smoothing: 0.1
learning_rate: 0.005
schedule: one_cycle
batch_size: 256
epochs: 10
min_steps: 300
