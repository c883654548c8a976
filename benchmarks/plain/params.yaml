prepare:
  test_size: 0.2
  seed: 0
train:
  C: 1.0
  penalty: l2
  l1_ratio: 0.5
