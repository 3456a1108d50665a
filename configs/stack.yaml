# Layers by name. A bare checkpoint is rebuilt as this network.
model: stack
learning_rate: 0.005
schedule: one_cycle
epochs: 3
min_steps: 300
