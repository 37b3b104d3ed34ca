# Copied, so that the program finds them beside itself in the build directory too.
foreach name : [
  'charts.js',
  'comparison.html',
  'coverage.html',
  'error.html',
  'flame.js',
  'generation.html',
  'generations.html',
  'inlines.html',
  'job.html',
  'jobs.html',
  'layout.html',
  'log.html',
  'samples.html',
  'sign-in.html',
  'site.css',
  'site.js',
  'source.html',
  'tables.js',
  'trends.html',
]
  import('fs').copyfile(name, install: true, install_dir: page_directory)
endforeach
subdir('parts')
