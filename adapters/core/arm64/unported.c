// SPDX-License-Identifier: MIT
/* The runtimes whose adapters read x86's instructions. Each is recognized, and refused. */
#include "../adapter.h"

static struct adapter hotspot_adapter, node_adapter, ghc_adapter;

static enum verdict refuse(const struct adapter *adapter, const char *runtime)
{
	adapter_refuse(adapter, "%s is not supported on arm64", runtime);
	return REFUSED;
}

static enum verdict refuse_hotspot(struct settings *settings, const struct object *object)
{
	return refuse(&hotspot_adapter, "HotSpot");
}

static enum verdict refuse_node(struct settings *settings, const struct object *object)
{
	return refuse(&node_adapter, "Node");
}

static enum verdict refuse_ghc(struct settings *settings, const struct object *object)
{
	return refuse(&ghc_adapter, "GHC");
}

static struct adapter hotspot_adapter = {
	.name		= "hotspot",
	.frames		= "java",
	.symbol		= "gHotSpotVMStructs",
	.symbol_type	= STT_OBJECT,
	.size		= sizeof(struct settings),
	.describe	= refuse_hotspot,
};
LIST_ADAPTER(hotspot_adapter);

static struct adapter node_adapter = {
	.name		= "node",
	.frames		= "js",
	.symbol		= "node_module_register",
	.symbol_type	= STT_FUNC,
	.size		= sizeof(struct settings),
	.describe	= refuse_node,
};
LIST_ADAPTER(node_adapter);

static struct adapter ghc_adapter = {
	.name		= "ghc",
	.frames		= "haskell",
	.symbol		= "stg_stop_thread_info",
	.symbol_type	= STT_OBJECT,
	.size		= sizeof(struct settings),
	.describe	= refuse_ghc,
};
LIST_ADAPTER(ghc_adapter);
