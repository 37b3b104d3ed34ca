custom_target(
  'bash-completion',
  output: 'pgoloop',
  command: [pgoloop, 'manual', 'bash'],
  capture: true,
  install: true,
  install_dir: datadir / 'bash-completion/completions',
)
