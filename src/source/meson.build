source_uses = ['support']
sources += files(
  'git_view.cpp', 'source_tree.cpp',
)
