remote_uses = ['actions']
sources += files('bundle.cpp', 'cache_server.cpp', 'relay.cpp')
