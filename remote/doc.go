// Package remote runs programs in other processes, on Proto.Actor's remoting. A program that does not import it links no gRPC.
//
// [Listen] makes a process a worker. [Connect] makes it the driver of some workers, and gives it a device to compile for.
// The program's steps then run on the workers: each on a whole copy of the plan, or, if the device's description has
// several devices, on one worker for each.
package remote
