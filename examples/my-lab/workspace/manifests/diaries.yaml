title: Feelings in spoken diaries
tasks:
  order:
    kind: ranking
    question: feelings
    labels: [joy, worry, pride]
    from: {diary: all}
