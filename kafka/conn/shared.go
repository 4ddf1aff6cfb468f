package conn

import (
	"maps"
	"slices"
	"sync"

	"lagtop/model"
)

// shared is what all of a cluster's pools have learnt about it.
type shared struct {
	mu      sync.Mutex
	pools   map[*Pool]bool   // those that are open
	brokers map[int32]string // addresses, from the latest Metadata answer
	// namedBy is the address that gave that answer.
	namedBy  string
	answered map[string]bool    // addresses that have ever answered a call
	refusals map[string]refusal // by address
	// throttle is the one that ends last.
	throttle Throttle
}

func newShared() *shared {
	return &shared{pools: map[*Pool]bool{}, brokers: map[int32]string{}, answered: map[string]bool{}, refusals: map[string]refusal{}}
}

// SetBrokers replaces the brokers that the cluster's pools know, and closes every pool's idle connections to those that have left.
func (p *Pool) SetBrokers(brokers []model.Broker) {
	addresses := make(map[int32]string, len(brokers))
	for _, broker := range brokers {
		addresses[broker.ID] = broker.Address
	}
	namedBy := p.preferredAddress()

	s := p.cluster.shared
	s.mu.Lock()
	s.brokers, s.namedBy = addresses, namedBy
	pools := slices.Collect(maps.Keys(s.pools))
	s.mu.Unlock()

	advertised := make(map[string]bool, len(brokers))
	for _, broker := range brokers {
		advertised[broker.Address] = true
	}
	for _, pool := range pools {
		pool.closeIdleExcept(advertised)
	}
}

// AddBroker tells the cluster's pools of one broker.
func (p *Pool) AddBroker(broker model.Broker) {
	namedBy := p.preferredAddress()
	s := p.cluster.shared
	s.mu.Lock()
	defer s.mu.Unlock()
	s.brokers[broker.ID], s.namedBy = broker.Address, namedBy
}

func (s *shared) addressOf(broker int32) (address string, known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	address, known = s.brokers[broker]
	return address, known
}

// advertised returns the brokers' addresses, sorted, and the address that named them.
func (s *shared) advertised() (addresses []string, namedBy string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Values(s.brokers)), s.namedBy
}

func (s *shared) addPool(p *Pool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pools[p] = true
}

func (s *shared) removePool(p *Pool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.pools, p)
}

func (s *shared) noteAnswer(address string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answered[address] = true
}

// hasAnswered reports whether any of the addresses has ever answered a call.
func (s *shared) hasAnswered(addresses ...string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, address := range addresses {
		if s.answered[address] {
			return true
		}
	}
	return false
}
