# Copied, so that the program finds them beside itself in the build directory too.
foreach recipe : ['autofdo', 'baseline', 'cs-instr', 'csspgo', 'csspgo-flat', 'instr', 'no-loader-inline']
  import('fs').copyfile(recipe + '.toml', install: true, install_dir: recipe_directory)
endforeach
