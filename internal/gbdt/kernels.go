package gbdt

// The inner loops. Where the processor allows, each is replaced at start-up by a twin in assembly
// that gives the same bits.
var (
	binValues = binValuesGo
	gradients = gradientsGo
	partition = partitionGo
	addToRows = addToRowsGo
	addBatch  = addBatchGo
	goLeft    = goLeftGo
	descend   = descendGo
	ascend    = ascendGo
)
