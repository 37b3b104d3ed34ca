source_uses = ['support']
sources += files(
  'source_tree.cpp',
)
