can_sample = host_machine.cpu_family() == 'x86_64'
sampler_uses = ['profile']
sources += files('report.cpp')
if can_sample
  sources += files(
    'address_space.cpp',
    'availability.cpp',
    'binaries.cpp',
    'call_repair.cpp',
    'launch.cpp',
    'look_ahead.cpp',
    'memory_view.cpp',
    'pacer.cpp',
    'proc_files.cpp',
    'process_memory.cpp',
    'record.cpp',
    'signal_relay.cpp',
    'statistics.cpp',
    'time_account.cpp',
    'time_limits.cpp',
    'trace_writer.cpp',
    'tracer.cpp',
    'transfers.cpp',
    'trigger.cpp',
    'user_clock.cpp',
    'x86/data_flow.cpp',
    'x86/emulator.cpp',
    'x86/host_cpu.cpp',
    'x86/host_rules.cpp',
    'x86/instruction.cpp',
    'x86/machine.cpp',
    'x86/registers.cpp',
  )
else
  sources += files('other_architecture.cpp')
endif
