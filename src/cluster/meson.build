cluster_uses = ['actions']
sources += files('broker.cpp', 'errand.cpp', 'pool.cpp', 'slurm.cpp', 'worker.cpp')
