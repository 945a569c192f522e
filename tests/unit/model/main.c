// SPDX-License-Identifier: MIT
#include "unit/model/rig.h"

int main(void)
{
	return run_memory_tests() + run_host_tests() + run_copy_tests() + run_launch_tests() +
		       run_descriptor_tests() + run_coherence_tests() + run_chain_tests() +
		       run_latch_tests() + run_cluster_tests() + run_kernel_error_tests() +
		       run_thread_tests() + run_upload_tests() + run_spec_tests() +
		       run_class_tests() + run_qmd_version_tests() + run_wait_tests() +
		       run_graphics_tests() + run_texture_tests() + run_backend_tests() !=
	       0;
}
