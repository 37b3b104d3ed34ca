foreach name : [
  'bisection.html',
  'chart.html',
  'course.html',
  'coverage.html',
  'excerpt.html',
  'flame.html',
  'inlines.html',
  'log-end.html',
  'pager.html',
  'risks.html',
  'table.html',
  'value.html',
]
  import('fs').copyfile(name, install: true, install_dir: page_directory / 'parts')
endforeach
