repo:
  namespace: bridle
  api: v2.0
