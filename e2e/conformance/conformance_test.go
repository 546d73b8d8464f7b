// Package conformance runs Gateway API's official conformance suite against Hawser.
// It expects the cluster that e2e/scripts/conformance sets up.
package conformance

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sigs.k8s.io/gateway-api/conformance"
	"sigs.k8s.io/gateway-api/conformance/tests"
	"sigs.k8s.io/gateway-api/conformance/utils/config"
	"sigs.k8s.io/gateway-api/conformance/utils/suite"
	"sigs.k8s.io/gateway-api/pkg/features"
)

var (
	only     = flag.String("only", "", "Run only the tests with these short names, separated by commas")
	patience = flag.Int("patience", 0, "Wait at most this many seconds for a status or a response")
)

func TestConformance(t *testing.T) {
	// These options name no features, so the suite reads them from the GatewayClass's status.
	options := conformance.DefaultOptions(t)
	options.ConformanceProfiles = []suite.ConformanceProfileName{
		suite.GatewayHTTPConformanceProfileName,
		suite.GatewayGRPCConformanceProfileName,
		suite.GatewayTLSConformanceProfileName,
		suite.GatewayTCPConformanceProfileName,
		suite.GatewayUDPConformanceProfileName,
	}
	if *only != "" {
		options.SkipTests = allTestsExcept(t, strings.Split(*only, ","))
	}
	if *patience > 0 {
		shortenWaits(&options.TimeoutConfig, time.Duration(*patience)*time.Second)
	}

	var results tally
	options.Hook = results.record
	// Parallel tests end after this function has returned, but before its cleanup.
	t.Cleanup(results.printTotal)
	conformance.RunConformanceWithOptions(t, options)
}

// allTestsExcept returns the short names of the other tests. The suite's own --run-test takes only
// one name, and ignores the GatewayClass's features.
func allTestsExcept(t *testing.T, chosen []string) []string {
	var names []string
	for _, test := range tests.ConformanceTests {
		names = append(names, test.ShortName)
	}
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			fmt.Fprintf(os.Stderr, "The suite has no test %q. It has:\n%s\n", name, strings.Join(names, " "))
			t.FailNow()
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(chosen, name) })
}

// shortenWaits limits the waits that depend on Hawser, and leaves those for the API server alone.
func shortenWaits(timeouts *config.TimeoutConfig, limit time.Duration) {
	for _, timeout := range []*time.Duration{
		&timeouts.GWCMustBeAccepted,
		&timeouts.GatewayMustHaveAddress,
		&timeouts.GatewayMustHaveCondition,
		&timeouts.GatewayStatusMustHaveListeners,
		&timeouts.GatewayListenersMustHaveConditions,
		&timeouts.ListenerSetMustHaveCondition,
		&timeouts.ListenerSetListenersMustHaveConditions,
		&timeouts.HTTPRouteMustNotHaveParents,
		&timeouts.HTTPRouteMustHaveCondition,
		&timeouts.TLSRouteMustHaveCondition,
		&timeouts.TCPRouteMustHaveCondition,
		&timeouts.UDPRouteMustHaveCondition,
		&timeouts.RouteMustHaveParents,
		&timeouts.LatestObservedGenerationSet,
		&timeouts.MaxTimeToConsistency,
		&timeouts.NamespacesMustBeReady,
	} {
		*timeout = min(*timeout, limit)
	}
}

// tally shows results on standard error as they come, apart from the suite's long log.
type tally struct {
	passed, failed atomic.Int32
}

// record is called at the end of each test. The suite skips a test whose features the GatewayClass
// does not claim; here that is a failure, unless the test is optional.
func (r *tally) record(t *testing.T, test suite.ConformanceTest, run *suite.ConformanceTestSuite) {
	switch {
	case t.Failed():
		r.failed.Add(1)
		fmt.Fprintln(os.Stderr, "FAIL", test.ShortName)
	case !t.Skipped():
		r.passed.Add(1)
		fmt.Fprintln(os.Stderr, "ok  ", test.ShortName)
	case run.SkipTests.Has(test.ShortName):
		// Left out on the command line.
	case *only != "" || !slices.ContainsFunc(test.Features, isOptional):
		t.Fail()
		r.failed.Add(1)
		missing := slices.DeleteFunc(slices.Clone(test.Features), run.SupportedFeatures.Has)
		fmt.Fprintln(os.Stderr, "FAIL", test.ShortName, "was skipped: the GatewayClass does not claim", missing)
	}
}

func (r *tally) printTotal() {
	fmt.Fprintf(os.Stderr, "%d passed, %d failed\n", r.passed.Load(), r.failed.Load())
}

func isOptional(name features.FeatureName) bool {
	return name == features.SupportMesh || features.GetFeature(name).Channel == features.FeatureChannelExperimental
}
